"""Checking that a claim has no counterexample. Read `steps`, and then each method's file."""
