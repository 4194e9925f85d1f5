"""The server behind the live page."""
