"""One file for each kind of certificate, and `parts`, which they share."""
