"""Folders of photos, as footage."""
