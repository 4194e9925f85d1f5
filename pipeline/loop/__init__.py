"""The loop of asking and learning: lists going out and coming back, scoring and simulation."""
