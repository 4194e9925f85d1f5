"""Detectors as the project uses them: finding their examples, running them and keeping their scores."""
