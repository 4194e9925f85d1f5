"""From files to timed frames."""
