"""Checking a proof: a tree of steps, as JSON, that shows that a claim has no counterexample.

Read `steps`, and then the file of each method that it names. `verify` loads none of this.
"""
