"""Components that read and write SQL databases."""
