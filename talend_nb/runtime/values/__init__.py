"""Text to typed values and back, and inferring types."""
