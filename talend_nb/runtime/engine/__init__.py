"""The Plan, and the pass that runs one subjob's steps on batches of rows."""
