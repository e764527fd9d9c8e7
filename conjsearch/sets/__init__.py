"""One class for each set that a variable may range over. Start at `base`."""
