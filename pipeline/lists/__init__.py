"""Lists for people to fill in: their kinds, writing them, and reading them back."""
