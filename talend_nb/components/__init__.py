"""One class for each component: its ports, its options with their help, and its part of the Plan."""
