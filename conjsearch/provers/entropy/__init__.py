"""Linear inequalities between entropies, for every alphabet or dimension."""
