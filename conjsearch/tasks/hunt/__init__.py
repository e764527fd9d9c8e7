"""A hunt: a search in floats, and then exact checks of what it finds."""
