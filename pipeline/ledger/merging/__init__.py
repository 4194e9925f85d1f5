"""Joining two copies of a project. What each has is a set of rows with uids, so a merge is their union."""
