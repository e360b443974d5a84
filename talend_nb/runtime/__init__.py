"""Runs a Plan. This is all that an exported script imports, so it knows nothing of job text or notebooks."""
