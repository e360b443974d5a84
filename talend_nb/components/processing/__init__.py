"""Components that change rows."""
