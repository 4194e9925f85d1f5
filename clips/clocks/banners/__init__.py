"""Reading the clock that a camera prints into its pictures."""
