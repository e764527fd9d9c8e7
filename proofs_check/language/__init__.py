"""The statement language: from a statement's text to its expression graph in each grid cell."""

from proofs_check.language.description import describe
from proofs_check.language.grid import Cell
from proofs_check.language.statement import Space, Statement

__all__ = ["Cell", "Space", "Statement", "describe"]
