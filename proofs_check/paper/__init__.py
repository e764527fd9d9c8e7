"""The results of arXiv:2511.03849: proved for every n, and decided on a given matrix.

A sceptic reads `sums`, `orders`, `formulas`, `axioms` and `checker`. The proofs are not trusted.
"""
