"""Reading video files: containers, frame times and pictures."""
