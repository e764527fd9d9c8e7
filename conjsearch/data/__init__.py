"""Similarity-sensitive diversity of data: tables, communities, embeddings and matrices."""
