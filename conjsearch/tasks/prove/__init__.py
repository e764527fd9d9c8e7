"""`prove`, and `decide`, which hunts at the same time."""
