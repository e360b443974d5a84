"""Job text to model and back, and the smallest edits of that text."""
