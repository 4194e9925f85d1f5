"""Lists going out to people, and their answers coming back."""
