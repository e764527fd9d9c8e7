"""Statements as users give them, in Python's values or a file's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from proofs_check.language import Space, Statement


def parse_statement(mapping: Mapping[str, Any], origin: str = "statement") -> Statement:
    """`origin` says where the statement came from, at the start of any message about it."""
    return Statement(mapping, origin)


def parse_space(mapping: Mapping[str, Any], origin: str = "statement") -> Space:
    """A statement less its claim."""
    return Space(mapping, origin)
