"""Proofs by calculus and interval boxes, for elementary functions of a few real variables."""
