"""What a caller chooses about a run."""
