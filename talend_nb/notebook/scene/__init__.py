"""A job's graph as plain data, which the canvas, the static picture and the monitor all draw."""
