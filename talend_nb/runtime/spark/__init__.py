"""Moves a pass's rows on Apache Spark. Nothing here is imported by a run on DuckDB, and pyspark only when rows move."""
