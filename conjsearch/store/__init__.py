"""A run on disk, and the verdict that its files support."""
