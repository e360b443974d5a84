"""A job as frozen data. Everything carries its place in the text, and places never count in comparisons."""
