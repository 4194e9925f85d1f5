"""The clips of a whole archive, and their order."""
