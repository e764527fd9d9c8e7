"""Exact arrays: what a witness is made of, and how one is printed."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

_MOST_PRINTED = 3000  # characters of one array


@dataclass(frozen=True, eq=False)
class Exact:
    """An array of rationals, or of Gaussian rationals when `im` is given.

    Each part is an object array of `Fraction` or `int`, with no axes for a scalar.
    """

    re: np.ndarray
    im: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "re", np.asarray(self.re, dtype=object))
        if self.im is not None:
            object.__setattr__(self, "im", np.asarray(self.im, dtype=object))
            if self.im.shape != self.re.shape:
                raise ValueError(f"the parts have shapes {self.re.shape} and {self.im.shape}")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.re.shape


Point = Mapping[str, Exact]


def format_array(name: str, exact: Exact) -> str:
    """`name = ...` as plain text, with aligned columns and one matrix of a stack at a time."""
    if len(exact.shape) > 2:
        members = (
            Exact(part, None if exact.im is None else exact.im[index])
            for index, part in enumerate(exact.re)
        )
        return "\n".join(format_array(f"{name}[{i}]", member) for i, member in enumerate(members))
    im = np.zeros_like(exact.re) if exact.im is None else exact.im
    texts = [_format_entry(*parts) for parts in zip(exact.re.flat, im.flat, strict=True)]
    if not exact.shape:
        return f"{name} = {texts[0]}"
    if len(exact.shape) == 1 or not texts:
        return f"{name} = [{', '.join(texts)}]"
    table = np.array(texts, dtype=object).reshape(exact.shape)
    # One very long entry must not pad every row to its width.
    widths = [min(max(map(len, column)), 60) for column in table.T]
    rows = ["[" + ", ".join(map(str.rjust, row, widths)) + "]" for row in table]
    return f"{name} = [" + (",\n" + " " * (len(name) + 4)).join(rows) + "]"


def format_briefly(name: str, exact: Exact) -> str:
    """`format_array`, unless that would flood a terminal."""
    if len(text := format_array(name, exact)) <= _MOST_PRINTED:
        return text
    if len(exact.shape) == 2:
        for fill, rest in ((0, "zero"), (1, "the identity")):
            differs = exact.re != fill * np.eye(*exact.shape, dtype=int)
            differs |= exact.im is not None and exact.im != 0
            size = 1 + np.argwhere(differs).max(initial=0)
            corner = Exact(*(p[:size, :size] for p in (exact.re, exact.im) if p is not None))
            if len(text := format_array(f"{name}[:{size}, :{size}]", corner)) <= _MOST_PRINTED:
                return f"{text}, and the rest of {name} is {rest}"
    return f"{name} is too long to print: see the certificate's file"


def _format_entry(re: Fraction, im: Fraction) -> str:
    if not im:
        return str(re)
    numerator = "" if abs(im.numerator) == 1 else abs(im.numerator)
    imaginary = f"{numerator}i" if im.denominator == 1 else f"{numerator}i/{im.denominator}"
    if not re:
        return imaginary if im > 0 else f"-{imaginary}"
    return f"{re} {'+' if im > 0 else '-'} {imaginary}"
