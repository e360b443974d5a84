"""What the operating system and Python offer: locks, temporary folders, signals and optional libraries."""
