"""tMap: lookups, variables and outputs."""
