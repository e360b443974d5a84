"""The job editor: its state and edits in Python, and its canvas and forms in `static`."""
