"""The expression graph: what a statement means in one cell of its grid.

Every function of the language is composed from the primitives in `Op`, and only those are
implemented twice: exactly here, and in floats by the search.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from fractions import Fraction
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from proofs_check.domains import Domain


class Op(StrEnum):
    """The primitives. Shapes and broadcasting are NumPy's."""

    VARIABLE = auto()  # attrs (name,): the witness array of that variable
    CONSTANT = auto()  # a scalar, held in `Node.value`
    PARAMETER = auto()  # attrs (name,), args (its value,): cells may differ here and share code
    PI = auto()
    IMAGINARY_UNIT = auto()
    EYE = auto()

    RESHAPE = auto()  # to the node's shape
    BROADCAST = auto()  # to the node's shape
    TRANSPOSE = auto()  # attrs: the permutation of the axes
    TAKE = auto()  # attrs: for each entry of the result, an index into the flattened argument
    STACK = auto()  # any number of arguments of one shape, along a new first axis
    CONCATENATE = auto()  # attrs (axis,)

    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    POWER = auto()  # real exponent, an integer unless the base is >= 0; 0 ** 0 is 1
    NEGATIVE = auto()
    ABS = auto()
    EXP = auto()
    LOG = auto()  # of real entries > 0
    XLOGX = auto()  # of real entries >= 0, with 0 log 0 = 0
    SIN = auto()
    COS = auto()
    REAL = auto()
    IMAG = auto()
    CONJ = auto()

    SUM = auto()  # attrs (axes,), a sorted tuple of axes >= 0; likewise the next three
    PROD = auto()
    MIN = auto()
    MAX = auto()
    CUMSUM = auto()  # attrs (axis,), with axis >= 0; likewise the next two
    CUMPROD = auto()
    SORT = auto()  # ascending

    # MATMUL takes what NumPy's does. The rest take single matrices, never stacks.
    MATMUL = auto()
    DET = auto()
    PER = auto()
    INV = auto()
    EIG = auto()  # of a Hermitian matrix, descending
    WEIGHTED_EIG = auto()  # (Z PSD, p >= 0): eigenvalues of diag(√p) Z diag(√p), descending
    SINGULAR_VALUES = auto()  # descending
    SPECTRAL_RADIUS = auto()
    EXPM = auto()
    LOGM = auto()  # of a positive definite matrix
    POWM = auto()  # (A PSD, t a real scalar); A must be definite if t < 0; A ** 0 is I
    TRACE_LOG = auto()  # (R PSD, S PSD): tr(R log S), defined if R's support lies within S's
    POWER_MEAN = auto()  # (x, w, t): w >= 0 sums to 1, x > 0 wherever w > 0, t may be infinite

    REQUIRE = auto()  # attrs (Hypothesis,): its argument, undefined unless the hypothesis holds


class Hypothesis(StrEnum):
    """What `Op.REQUIRE` asks. A primitive's premise is a fact of its argument or is required."""

    REAL = auto()
    NONNEGATIVE = auto()
    POSITIVE = auto()
    HERMITIAN = auto()
    PSD = auto()
    UNIT_DIAGONAL = auto()


@dataclass(frozen=True)
class Facts:
    """What is known of a value wherever it is defined. Matrix facts concern the last two axes."""

    real: bool = False
    nonnegative: bool = False  # entrywise
    hermitian: bool = False
    psd: bool = False
    unit_diagonal: bool = False
    rank: int | None = None  # an upper bound, given only when below the full rank
    factor: Node | None = None  # F, where the value is F @ F.H


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """One subexpression. Equal subexpressions of a program are the same object."""

    op: Op
    args: tuple[Node, ...]
    attrs: tuple[Any, ...]
    shape: tuple[int, ...]
    facts: Facts
    # Set for a rational scalar that no variable affects. The only floats are inf and -inf.
    value: Fraction | float | None = None
    source: str = ""  # the user's text that gave rise to it, for messages


@dataclass(frozen=True)
class Comparison:
    """`smaller <= larger` (or `<`) in every entry. The sides are real and have one shape."""

    smaller: Node
    larger: Node
    strict: bool
    source: str


@dataclass(frozen=True)
class Region:
    """The points of a space in one cell of its grid."""

    domains: Mapping[str, Domain]
    # What each variable's name stands for: its VARIABLE node, or W.T @ W for `gram`.
    bindings: Mapping[str, Node]
    assumptions: tuple[Comparison, ...]
    # Every subexpression, arguments and factors first. All must be defined, used or not.
    nodes: tuple[Node, ...]


@dataclass(frozen=True)
class Program(Region):
    """A statement in one cell of its grid."""

    claim: Comparison


def ancestors(roots: Sequence[Node], opaque: Op | None = None) -> tuple[Node, ...]:
    """The roots and all that they are made of, arguments first, but not what is inside `opaque`."""
    done: dict[Node, None] = {}
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        node, ready = pending.pop()
        if ready or not node.args or node.op is opaque:
            done[node] = None
        elif node not in done:
            pending.append((node, True))
            pending.extend([(arg, False) for arg in reversed(node.args)])
    return tuple(done)
