"""Audits: random samples that measure what the search missed."""
