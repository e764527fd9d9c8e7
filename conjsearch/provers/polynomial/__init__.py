"""Claims that polynomials describe, by sums of squares. Start at `prover.py`."""
