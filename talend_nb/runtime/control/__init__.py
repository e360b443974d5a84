"""A whole run: which subjob goes when, resuming, and what is recorded."""
