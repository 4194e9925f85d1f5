"""The scan: from folders of video to cached regions."""
