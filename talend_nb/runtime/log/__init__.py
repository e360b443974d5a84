"""The run log: journals that runs write, folded into a DuckDB file that people read."""
