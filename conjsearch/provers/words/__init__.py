"""Traces of words and the Löwner order, for matrices of every size."""
