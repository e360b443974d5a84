"""Runs the `test` blocks of a job, writes new ones from its rows, and reports on them."""
