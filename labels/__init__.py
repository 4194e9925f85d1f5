"""What people said, as types and pure rules."""
