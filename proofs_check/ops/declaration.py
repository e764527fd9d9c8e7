"""What is declared of a primitive. Whatever is left out is not assumed, which is always sound."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Flag, StrEnum, auto
from itertools import zip_longest
from typing import Any, NamedTuple

Shape = tuple[int, ...]


class Hypothesis(StrEnum):
    """A property of an array, which is derived as a fact or else checked by `Op.REQUIRE`."""

    REAL = auto()
    NONNEGATIVE = auto()
    POSITIVE = auto()
    HERMITIAN = auto()
    PSD = auto()
    UNIT_DIAGONAL = auto()


class Trait(Flag):
    NONE = 0
    RING = auto()  # each entry is a sum, product or conjugate of the arguments' entries there
    COMMUTES = auto()  # given scalars and at most one matrix, it is a polynomial in that matrix
    RANK = auto()  # it keeps the rank of its one argument
    SIZE = auto()  # only cancellation makes it far smaller than its one argument
    SPECTRAL = auto()  # it is computed from eigenvalues
    PIVOTS = auto()  # it is computed by Gaussian elimination


class Elementary(NamedTuple):
    """A function of each entry, which statements call by the primitive's name."""

    in_floats: Callable[[float], float]  # for the values of a grid, and as the tests' reference
    parity: int = 0  # s, if f(-x) = s f(x)
    rational_at: tuple[int, int] | None = None  # x and f(x)
    interval: tuple[float, float] | None = None  # outside which it is undefined
    includes_ends: bool = False


@dataclass(frozen=True, eq=False)
class Primitive:
    meaning: str
    shape: Callable[..., Shape] | None  # from attrs and arguments; None if each node states its own
    undefined: str | None  # why it can lack a value though its `needs` are met; None if it cannot
    traits: Trait = Trait.NONE
    _: KW_ONLY
    # When it has a value after all: given its second argument, and if the first may be signed.
    defined_for: Callable[[Any, bool], bool] | None = None
    needs: tuple[Hypothesis | None, ...] = ()  # of each argument in turn
    gives: tuple[Hypothesis, ...] = ()  # facts of its value
    keeps: tuple[Hypothesis, ...] = ()  # facts of its value, if they are facts of every argument
    turns: Mapping[Hypothesis, Hypothesis] = field(default_factory=dict)  # likewise, into others
    function: Elementary | None = None

    def __post_init__(self) -> None:
        if self.function and self.function.interval and not (self.undefined and self.needs):
            raise ValueError("a function on an interval needs a real argument, and is partial")


def entrywise(*shapes: Shape) -> Shape:
    """Of one or two arguments."""
    if shapes[0] == shapes[-1]:
        return shapes[0]
    return tuple(map(max, zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)))[::-1]
