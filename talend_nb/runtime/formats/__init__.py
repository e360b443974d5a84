"""Sources and sinks, one module or package for each format."""
