"""Prose with formulas, which prints as plain text or as LaTeX."""

from collections.abc import Sequence
from typing import NamedTuple


class Formula(NamedTuple):
    """Mathematics within a sentence."""

    text: str
    latex: str  # for maths mode, with any text of the user's escaped


class Display(NamedTuple):
    """Mathematics on lines of its own. It may be broken before any of its terms."""

    terms: Sequence[Formula]  # such as "x", "= y" and "+ z"


Paragraph = Sequence[str | Formula | Display]  # a str is prose, which is escaped when printed
Passage = list[Paragraph]
