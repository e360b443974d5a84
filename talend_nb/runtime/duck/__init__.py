"""The in-memory DuckDB that does the work on rows."""
