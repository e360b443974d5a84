"""The same frames, lookups and groupings that DuckDB's statements are made from, as steps for Spark."""
