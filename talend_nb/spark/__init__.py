"""Lowers a job's plan to Spark's SQL."""
