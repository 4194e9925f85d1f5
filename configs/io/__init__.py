"""Errors, files, tables and values, as people meet them."""
