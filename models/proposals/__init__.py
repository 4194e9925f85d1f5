"""Where something changes: from frames to the regions worth a closer look."""
