"""Components that talk to servers."""
