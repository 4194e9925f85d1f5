"""The loop of asking and learning: events, rounds, the estimate of what is left, and simulation."""
