"""The steps between a source and a sink, and those that act with no rows."""
