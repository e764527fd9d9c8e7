"""Similarities and scores under `jit`, `vmap` and `grad`."""
