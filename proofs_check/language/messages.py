"""Errors in a statement: what is wrong, where it lies, and text that is safe to print."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from proofs_check.errors import BadInput, printable

# The mistakes that can be told apart, for whoever has advice on them.
Cause = Enum("Cause", "KEY MISPLACED_KEY SYNTAX NUMBER NAME DOMAIN COMPLEX_SIDE")


@dataclass(eq=False)
class StatementError(BadInput):
    place: str
    rule: str
    excerpt: str = ""  # further lines, which show the text and the cell
    cause: Cause | None = None
    details: tuple[Any, ...] = ()  # what the cause concerns

    def __str__(self) -> str:
        return f"{self.place}: {self.rule}{self.excerpt}"


class Fault(Exception):
    """A fault found below the level of the text. The reader of the text adds the place."""


def quoted(value: object) -> str:
    text = printable(value[:80] if isinstance(value, str) else str(value)[:80])
    return f"`{text if len(text) <= 60 else text[:57] + '...'}`"


def underline(text: str, start: int, end: int) -> str:
    """Two more lines: the text around a span, and carets under the span."""
    end = min(end, start + 70)
    before = ("..." if start > 40 else "") + printable(text[max(start - 40, 0) : start])
    span = printable(text[start:end])
    after = printable(text[end : end + 40]) + ("..." if len(text) > end + 40 else "")
    return f"\n    {before}{span}{after}\n    {' ' * len(before)}{'^' * max(len(span), 1)}"


def shape_name(shape: tuple[int, ...]) -> str:
    if not shape:
        return "a scalar"
    if len(shape) == 1:
        return f"a vector of length {shape[0]}"
    return f"a {' x '.join(map(str, shape))} {'matrix' if len(shape) == 2 else 'array'}"
