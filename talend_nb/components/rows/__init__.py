"""Components that take rows from the notebook or the job itself, or print them."""
