"""Charts: smooth maps from free coordinates onto each domain."""
