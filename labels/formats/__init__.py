"""The files that people fill in: lists, visit logs and second-pass sheets."""
