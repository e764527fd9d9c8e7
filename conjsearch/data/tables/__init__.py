"""Reading tables. What could be read in two ways is an error that says how to settle it."""
