"""Exact positive semidefinite solutions of linear equations: see `solver.solve`."""
