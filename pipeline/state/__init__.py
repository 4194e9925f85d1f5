"""A project as it stands: its timeline, labels and visits."""
