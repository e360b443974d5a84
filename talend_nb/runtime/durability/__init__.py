"""Changing targets whole or not at all, and going back to a checkpoint."""
