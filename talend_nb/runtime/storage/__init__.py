"""Finding and opening files: local, on servers, and in archives."""
