"""Running any task in threads, on Ray or on a GPU. It knows nothing of statements."""
