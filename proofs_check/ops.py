"""The primitives, from which every function of the language is composed.

Each is declared once, here, and implemented twice: in `exact/table.py`, and in floats by the
search. Broadcasting is NumPy's. Of the primitives of matrices, only MATMUL takes stacks.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, Flag, StrEnum, auto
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
    """A declaration. Whatever it leaves out is not assumed, which is always sound."""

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


real, nonnegative, hermitian = Hypothesis.REAL, Hypothesis.NONNEGATIVE, Hypothesis.HERMITIAN
psd, unit_diagonal = Hypothesis.PSD, Hypothesis.UNIT_DIAGONAL
ENTRIES, MATRIX, SYMMETRY = (real, nonnegative), (hermitian, psd, unit_diagonal), (real, hermitian)
RING, COMMUTES, RANK, SIZE = Trait.RING, Trait.COMMUTES, Trait.RANK, Trait.SIZE
SPECTRAL, PIVOTS = Trait.SPECTRAL, Trait.PIVOTS
AS_A_DETERMINANT = {hermitian: real, psd: nonnegative}
NOWHERE = None  # where a primitive is undefined


def entrywise(*shapes: Shape) -> Shape:
    """Of one or two arguments."""
    if shapes[0] == shapes[-1]:
        return shapes[0]
    return tuple(map(max, zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)))[::-1]


def scalar(*shapes: Shape) -> Shape:
    return ()


def square(matrix: Shape, *others: Shape) -> Shape:
    return matrix


def spectrum(matrix: Shape, *others: Shape) -> Shape:
    return (min(matrix),)


def product(a: Shape, b: Shape) -> Shape:
    return entrywise(a[:-2], b[:-2]) + a[-2:-1] + b[1:][-1:]


def same(attr: object, shape: Shape) -> Shape:
    return shape


def reduced(axes: tuple[int, ...], shape: Shape) -> Shape:
    return tuple(size for axis, size in enumerate(shape) if axis not in axes)


def _of_graph(meaning: str) -> Primitive:
    undefined = "it needs the adjacency matrix of a simple graph"
    return Primitive(meaning, scalar, undefined, needs=(real,), gives=ENTRIES)


def _step(meaning: str, f: Elementary) -> Primitive:
    kept = (*ENTRIES, hermitian, unit_diagonal)
    return Primitive(meaning, entrywise, NOWHERE, needs=(real,), keeps=kept, function=f)


class Op(Enum):
    # Leaves.
    VARIABLE = Primitive("the witness array of the variable named attrs[0]", None, NOWHERE)
    CONSTANT = Primitive("the scalar in `Node.value`", None, NOWHERE)
    # Cells may differ here and still share their compiled code.
    PARAMETER = Primitive("its argument, under the name attrs[0]", None, NOWHERE, gives=(real,))
    TABLE = Primitive("the rationals in attrs, row after row", None, NOWHERE, gives=(real,))
    PI = Primitive("π", scalar, NOWHERE, gives=ENTRIES)
    IMAGINARY_UNIT = Primitive("i", scalar, NOWHERE)
    EYE = Primitive("the identity matrix", None, NOWHERE, COMMUTES, gives=ENTRIES + MATRIX)

    # These only move entries about.
    RESHAPE = Primitive("x, row after row, in a new shape", None, NOWHERE, SIZE, keeps=ENTRIES)
    BROADCAST = Primitive("x, repeated", None, NOWHERE, RANK | SIZE, keeps=ENTRIES + MATRIX)
    TRANSPOSE = Primitive("x, with its axes permuted by attrs", None, NOWHERE, SIZE, keeps=ENTRIES)
    TAKE = Primitive("the entries of the flattened x at attrs", None, NOWHERE, SIZE, keeps=ENTRIES)
    STACK = Primitive("arrays of one shape, along a new first axis", None, NOWHERE, keeps=ENTRIES)
    CONCATENATE = Primitive("arrays, joined along the axis attrs[0]", None, NOWHERE, keeps=ENTRIES)

    # Arithmetic.
    ADD = Primitive("x + y", entrywise, NOWHERE, RING, keeps=(*ENTRIES, hermitian, psd))
    SUBTRACT = Primitive("x - y", entrywise, NOWHERE, RING, keeps=SYMMETRY)
    NEGATIVE = Primitive("-x", entrywise, NOWHERE, RING | COMMUTES | RANK | SIZE, keeps=SYMMETRY)
    # It keeps a matrix PSD by the Schur product theorem.
    MULTIPLY = Primitive("x * y", entrywise, NOWHERE, RING | COMMUTES, keeps=ENTRIES + MATRIX)
    DIVIDE = Primitive(
        "x / y",
        entrywise,
        "it divides by 0",
        defined_for=lambda y, signed: y != 0,
        keeps=(*ENTRIES, hermitian, unit_diagonal),
    )
    POWER = Primitive(
        "x ** t, where 0 ** 0 is 1",
        entrywise,
        "it takes a fractional power of a negative or complex number, or divides by 0",
        defined_for=lambda t, signed: t >= 0 and (t % 1 == 0 or not signed),
        needs=(None, real),
        keeps=SYMMETRY,
    )
    REAL = Primitive("Re x", entrywise, NOWHERE, SIZE, gives=(real,), keeps=MATRIX)
    IMAG = Primitive("Im x", entrywise, NOWHERE, SIZE, gives=(real,))
    CONJ = Primitive("conj x", entrywise, NOWHERE, RING | RANK | SIZE, keeps=ENTRIES + MATRIX)

    # Functions of each entry.
    ABS = Primitive(
        "|x|",
        entrywise,
        NOWHERE,
        SIZE,
        gives=ENTRIES,
        keeps=(hermitian, unit_diagonal),
        function=Elementary(abs, parity=1),
    )
    EXP = Primitive(
        "e ** x",
        entrywise,
        NOWHERE,
        keeps=(hermitian, psd),  # as a series of Schur powers
        turns={real: nonnegative},
        function=Elementary(math.exp, rational_at=(0, 1)),
    )
    LOG = Primitive(
        "the natural logarithm",
        entrywise,
        "it takes the logarithm of a number that is not above 0",
        needs=(real,),
        keeps=SYMMETRY,
        function=Elementary(math.log, interval=(0, math.inf), rational_at=(1, 0)),
    )
    SIN = Primitive(
        "sin x", entrywise, NOWHERE, keeps=SYMMETRY, function=Elementary(math.sin, -1, (0, 0))
    )
    COS = Primitive(
        "cos x", entrywise, NOWHERE, keeps=SYMMETRY, function=Elementary(math.cos, 1, (0, 1))
    )
    GAMMA = Primitive(
        "Γ(x)",
        entrywise,
        "it takes gamma of 0 or a negative integer",
        keeps=(*ENTRIES, hermitian),
        function=Elementary(math.gamma, rational_at=(1, 1)),
    )
    FLOOR = _step("⌊x⌋", Elementary(math.floor))
    CEIL = _step("⌈x⌉", Elementary(math.ceil))
    SIGN = _step("-1, 0 or 1", Elementary(lambda x: int(x > 0) - int(x < 0), parity=-1))
    XLOGX = Primitive(
        "x log x, or 0 at 0", entrywise, NOWHERE, needs=(nonnegative,), keeps=SYMMETRY
    )

    # Over attrs[0], a sorted tuple of axes >= 0.
    SUM = Primitive("Σ x", reduced, NOWHERE, SIZE, keeps=ENTRIES)
    PROD = Primitive("Π x", reduced, NOWHERE, keeps=ENTRIES)
    MIN = Primitive("the least x", reduced, NOWHERE, SIZE, needs=(real,), keeps=ENTRIES)
    MAX = Primitive("the greatest x", reduced, NOWHERE, needs=(real,), keeps=ENTRIES)
    # Along attrs[0], an axis >= 0.
    CUMSUM = Primitive("the running sums", same, NOWHERE, keeps=ENTRIES)
    CUMPROD = Primitive("the running products", same, NOWHERE, keeps=ENTRIES)
    SORT = Primitive("x, ascending", same, NOWHERE, needs=(real,), keeps=ENTRIES)

    # Linear algebra.
    MATMUL = Primitive("A @ B", product, NOWHERE, keeps=ENTRIES)
    DET = Primitive("det A", scalar, NOWHERE, PIVOTS, keeps=(real,), turns=AS_A_DETERMINANT)
    PER = Primitive("per A", scalar, NOWHERE, keeps=ENTRIES, turns=AS_A_DETERMINANT)
    INV = Primitive(
        "A⁻¹", square, "it inverts a singular matrix", PIVOTS | COMMUTES, keeps=(*SYMMETRY, psd)
    )
    EIG = Primitive(
        "the eigenvalues, descending",
        spectrum,
        NOWHERE,
        SPECTRAL | SIZE,
        needs=(hermitian,),
        gives=(real,),
        turns={psd: nonnegative},
    )
    WEIGHTED_EIG = Primitive(
        "EIG of √p Z √p", spectrum, NOWHERE, SPECTRAL, needs=(psd, nonnegative), gives=ENTRIES
    )
    SINGULAR_VALUES = Primitive("σ(A), descending", spectrum, NOWHERE, SPECTRAL, gives=ENTRIES)
    SPECTRAL_RADIUS = Primitive("max |λ(A)|", scalar, NOWHERE, SPECTRAL, gives=ENTRIES)
    NUMERICAL_RADIUS = Primitive("max |xᴴ A x|, |x| = 1", scalar, NOWHERE, SPECTRAL, gives=ENTRIES)
    MATRIX_RANK = Primitive("rank A", scalar, NOWHERE, SPECTRAL, gives=ENTRIES)
    EIGVALS = Primitive("λ(A), in any order", spectrum, NOWHERE, SPECTRAL, turns=AS_A_DETERMINANT)
    ARGUMENT = Primitive("x, as given to the function attrs[0]", same, NOWHERE, keeps=ENTRIES)
    FUNM = Primitive(
        "f(A) of (A, λ, f(λ)), where λ is EIG of A",
        square,
        NOWHERE,
        SPECTRAL,
        needs=(hermitian,),
        keeps=(real,),
    )
    CONVOLVE = Primitive("x ∗ y", lambda x, y: (x[0] + y[0] - 1,), NOWHERE, keeps=ENTRIES)
    EXPM = Primitive("e ** A", square, NOWHERE, COMMUTES, keeps=ENTRIES, turns={hermitian: psd})
    LOGM = Primitive(
        "log A",
        square,
        "it takes the logarithm of a singular matrix",
        SPECTRAL | COMMUTES,
        needs=(psd,),
        keeps=SYMMETRY,
    )
    POWM = Primitive(
        "A ** t for a scalar t, where A ** 0 is I",
        square,
        "it takes a negative power of a singular matrix",
        SPECTRAL | COMMUTES,
        defined_for=lambda t, signed: t >= 0,
        needs=(psd, real),
        gives=(psd,),
        keeps=(real,),
    )
    TRACE_LOG = Primitive(
        "tr(R log S)",
        scalar,
        "the support of its first matrix is not within that of its second",
        SPECTRAL,
        needs=(psd, psd),
        gives=(real,),
    )
    POWER_MEAN = Primitive(
        "(Σ w x ** t) ** (1 / t) of (x, w, t), where w >= 0 sums to 1, and t may be 0 or infinite",
        scalar,
        "it takes a mean of numbers that are not all above 0",
        needs=(real, nonnegative, real),
        gives=ENTRIES,
    )

    # Of the simple graph with this adjacency matrix.
    PATH_LENGTHS = Primitive(
        "the distances between vertices",
        square,
        "it needs the adjacency matrix of a connected simple graph",
        needs=(real,),
        gives=(*ENTRIES, hermitian),
    )
    MATCHING_NUMBER = _of_graph("the most edges with no end in common")
    INDEPENDENCE_NUMBER = _of_graph("the most vertices with no edge between them")
    CHROMATIC_NUMBER = _of_graph("the fewest independent sets that cover the vertices")

    # attrs are a primitive, its own attrs, and whether each argument is a stack.
    EACH = Primitive("a primitive of each member of stacks", None, "one of its terms has no value")
    # Of the `optima.Optimum` in attrs[0]. Evaluation takes an estimate for its argument.
    ESTIMATE = Primitive("the optimum of x", same, "its expression has none", SIZE, keeps=ENTRIES)
    OPTIMUM = Primitive("the optimum over a finite domain", None, "its expression has none")
    REQUIRE = Primitive(
        "x, if it meets the hypothesis attrs[0]",
        same,
        "it needs an argument that is {}",
        COMMUTES | RANK | SIZE,
    )

    def __init__(self, declaration: Primitive) -> None:
        self.declaration = declaration

    def __str__(self) -> str:
        return self.name.lower()

    def has(self, trait: Trait) -> bool:
        return trait in self.declaration.traits

    __hash__ = object.__hash__  # an enum's own is slow, and every node is looked up by it

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return getattr, (Op, self.name)  # a copy of its declaration would be no member's


MOVING = {Op.RESHAPE, Op.BROADCAST, Op.TRANSPOSE, Op.TAKE, Op.STACK, Op.CONCATENATE}
ELEMENTARY = {op: function for op in Op if (function := op.declaration.function)}
