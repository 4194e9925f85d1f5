"""What a region looks like: crops, and the frozen network that describes them."""
