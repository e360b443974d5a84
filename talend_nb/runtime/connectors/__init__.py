"""What sources and sinks of every kind share: columns, bad rows, and targets."""
