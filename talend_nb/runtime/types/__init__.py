"""Columns and their types, and how SQL and text spell them."""
