"""Proofs by trying every point of small discrete domains."""
