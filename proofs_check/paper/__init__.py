"""The results of arXiv:2511.03849: proved for every n, and decided on a given matrix.

A sceptic reads `sums`, `formulas`, `axioms` and `checker`. `proofs` is data, and is not trusted.
"""
