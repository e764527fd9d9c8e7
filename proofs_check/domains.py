"""The sets that variables range over. A set is the arrays that meet all of its constraints."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple


class Constraint(StrEnum):
    """A condition on one member, and the words for its failure. They are checked in this order."""

    BINARY = "an entry is not 0 or 1"
    SIGNS = "an entry is not 1 or -1"
    INTEGRAL = "an entry is not an integer"
    NONNEGATIVE = "an entry is not >= 0"
    POSITIVE = "an entry is not > 0"
    BOUNDED = "an entry is out of bounds"
    HERMITIAN = "it is not symmetric (Hermitian, if complex)"
    UNIT_DIAGONAL = "a diagonal entry is not 1"
    ZERO_DIAGONAL = "a diagonal entry is not 0"
    UNIT_SUM = "its entries do not sum to 1"
    UNIT_LINE_SUMS = "a row or column does not sum to 1"
    UNIT_ROW_SUMS = "a row does not sum to 1"
    UNIT_TRACE = "its trace is not 1"
    SUM_TO_IDENTITY = "its matrices do not sum to the identity"
    UNIT_LENGTH = "it does not have length 1"
    UNIT_COLUMNS = "a column does not have length 1"
    ORTHONORMAL_COLUMNS = "its columns are not orthonormal"
    METRIC = "a distance is not > 0, or a triangle inequality fails"
    REGULAR = "a vertex does not have the given degree"
    CONNECTED = "the graph is not connected"
    BIPARTITE = "the graph has an odd cycle"
    ACYCLIC = "the graph has a cycle"
    DEFINITE = "it is not positive definite"
    PSD = "it is not positive semidefinite"
    BELOW_IDENTITY = "it has an eigenvalue above 1"
    TRACE_PRESERVING = "its Kraus operators K do not give the sum of K.H @ K = I"
    CONTRACTION = "it has a singular value above 1"
    NORMAL = "it does not commute with its adjoint"
    M_MATRIX = "it is not a nonsingular M-matrix"
    TOTALLY_NONNEGATIVE = "it is singular, or has a negative minor"


class StandIn(NamedTuple):
    """Of a set whose variables stand for more than the arrays that are their witnesses."""

    function: str = ""  # in `language/`: from the array's node to what the name stands for
    symbol: str = ""  # for the array, if the name does not serve
    legend: str = ""  # how the name, {0}, depends on that symbol, {1}


class SetDeclaration(NamedTuple):
    arguments: str  # a letter for each size, or * for any shape
    shape: str  # of a witness, in those letters
    constraints: tuple[Constraint, ...]
    options: str  # besides `count`
    meaning: str
    complex_meaning: str = ""  # where it differs
    bound_arguments: int = 0  # 2 if bounds come before the sizes; otherwise BOUNDED means [0, 1]
    stand_in: StandIn = StandIn()
    is_complex: bool = False  # unless it is given `complex=False`
    file: str = ""  # in `language/`, with a `check_domain` for its arguments


class SetOption(NamedTuple):
    meaning: str
    constraint: Constraint | None = None  # which it adds
    least: int | None = None  # if it is an integer, and not True or False


C, Row = Constraint, SetDeclaration
_PSD, _BOTH = (C.HERMITIAN, C.PSD), "complex rank"
_SIMILAR = (*_PSD, C.NONNEGATIVE, C.UNIT_DIAGONAL)
_UNIT = (C.NONNEGATIVE, C.UNIT_COLUMNS)
_METRIC = (C.HERMITIAN, C.NONNEGATIVE, C.ZERO_DIAGONAL, C.METRIC)
_WEIGHTS = (C.HERMITIAN, C.NONNEGATIVE, C.ZERO_DIAGONAL, C.BOUNDED)
_GRAM = StandIn("sets:gram", "W", "{0} = {1}.T @ {1}")
_KRAUS = StandIn("channels:bind", "K", "{0} has the Kraus operators {1}")
_KET = "a unit vector x, which functions of states and channels read as outer(x, conj(x))"
_CHANNEL = "a quantum channel, X -> the sum of K @ X @ K.H over its Kraus operators K"
Quantum = partial(Row, is_complex=True)
_BITS, Discrete = (C.BINARY, C.INTEGRAL, C.NONNEGATIVE), partial(Row, file="discrete")
_GRAPH = (*_BITS, C.HERMITIAN, C.ZERO_DIAGONAL)
OPTIONS: Mapping[str, SetOption] = {  # those that have no field in `Domain`
    "connected": SetOption("connected", C.CONNECTED),
    "regular": SetOption("regular of the given degree", C.REGULAR, least=0),
    "bipartite": SetOption("bipartite", C.BIPARTITE),
    "kraus": SetOption("with at most the given number of them", least=1),
}
SETS: Mapping[str, SetDeclaration] = {
    "real": Row("*", "*", (), "", "any entries"),
    "vector": Row("n", "n", (), "complex", "any entries"),
    "matrix": Row("mn", "mn", (), _BOTH, "any entries"),
    "symmetric": Row("n", "nn", (C.HERMITIAN,), _BOTH, "symmetric", "Hermitian"),
    "positive": Row("*", "*", (C.POSITIVE,), "", "entries > 0"),
    "nonnegative": Row("*", "*", (C.NONNEGATIVE,), "", "entries >= 0"),
    "box": Row(
        "*", "*", (C.BOUNDED,), "", "entries between the bounds, inclusive", bound_arguments=2
    ),
    "simplex": Row("n", "n", (C.NONNEGATIVE, C.UNIT_SUM), "", "entries >= 0 with sum 1"),
    "psd": Row("n", "nn", _PSD, _BOTH, "positive semidefinite"),
    "pd": Row("n", "nn", (*_PSD, C.DEFINITE), "complex", "positive definite"),
    "density": Row("n", "nn", (*_PSD, C.UNIT_TRACE), _BOTH, "PSD with trace 1"),
    "effect": Row("n", "nn", (*_PSD, C.BELOW_IDENTITY), _BOTH, "PSD with eigenvalues <= 1"),
    "correlation": Row("n", "nn", (*_PSD, C.UNIT_DIAGONAL), _BOTH, "PSD with unit diagonal"),
    "doubly_nonnegative": Row("n", "nn", (*_PSD, C.NONNEGATIVE), "rank", "PSD with entries >= 0"),
    "similarity": Row("n", "nn", _SIMILAR, "rank", "PSD with entries >= 0 and unit diagonal"),
    "gram": Row("nr", "rn", _UNIT, "", "W.T @ W for some W >= 0 with unit columns", stand_in=_GRAM),
    "doubly_stochastic": Row(
        "n", "nn", (C.NONNEGATIVE, C.UNIT_LINE_SUMS), "", "entries >= 0, row and column sums 1"
    ),
    "orthogonal": Row("n", "nn", (C.ORTHONORMAL_COLUMNS,), "complex", "orthonormal columns"),
    "metric": Row(
        "n", "nn", _METRIC, "", "the distances between distinct points of a metric space"
    ),
    "isometry": Row("mn", "mn", (C.ORTHONORMAL_COLUMNS,), "complex", "orthonormal columns"),
    "povm": Row("nk", "knn", (*_PSD, C.SUM_TO_IDENTITY), _BOTH, "PSD matrices with sum I"),
    "adjacency": Row("n", "nn", _WEIGHTS, "loops", "symmetric with entries in [0, 1]"),
    "sphere": Row("n", "n", (C.UNIT_LENGTH,), "complex", "a vector of length 1"),
    "stochastic": Row("mn", "mn", (C.NONNEGATIVE, C.UNIT_ROW_SUMS), "", "rows >= 0 with sum 1"),
    "contraction": Row("n", "nn", (C.CONTRACTION,), "complex", "operator norm <= 1"),
    "normal": Row("n", "nn", (C.NORMAL,), "complex", "A @ A.H = A.H @ A"),
    "m_matrix": Row("n", "nn", (C.M_MATRIX,), "", "entries <= 0 off the diagonal, inverse >= 0"),
    "totally_nonnegative": Row(
        "n", "nn", (C.NONNEGATIVE, C.TOTALLY_NONNEGATIVE), "", "nonsingular, every minor >= 0"
    ),
    "ket": Quantum("n", "n", (C.UNIT_LENGTH,), "complex", _KET, stand_in=StandIn("kets:bind")),
    "channel": Quantum(
        "mn", "knm", (C.TRACE_PRESERVING,), "complex kraus", _CHANNEL, stand_in=_KRAUS
    ),
    "integer": Discrete(
        "*", "*", (C.INTEGRAL, C.BOUNDED), "", "integers from one bound to the other", "", 2
    ),
    "binary": Discrete("*", "*", _BITS, "", "entries 0 or 1"),
    "signs": Discrete("*", "*", (C.SIGNS, C.INTEGRAL), "", "entries 1 or -1"),
    "graph": Discrete(
        "n", "nn", _GRAPH, "connected regular bipartite", "the adjacency matrix of a simple graph"
    ),
    "tree": Discrete(
        "n", "nn", (*_GRAPH, C.CONNECTED, C.ACYCLIC), "", "the adjacency matrix of a tree"
    ),
    "permutation": Discrete("n", "nn", (*_BITS, C.UNIT_LINE_SUMS), "", "a permutation matrix"),
}


@dataclass(frozen=True)
class Domain:
    """A set with its sizes and options. With a `count`, a point is a stack of that many members."""

    kind: str  # its name in `SETS`
    member_shape: tuple[int, ...]  # of a witness: (r, n) for gram(n, r), (k, n, n) for povm(n, k)
    complex: bool = False
    rank: int | None = None  # an upper bound on each matrix, given only when below the full rank
    count: int | None = None
    bounds: tuple[Any, Any] | None = None  # real scalar nodes that no variable affects
    loops: bool = False  # waives ZERO_DIAGONAL
    options: tuple[tuple[str, int], ...] = ()  # those of `OPTIONS` that are given, and not False

    def option(self, name: str) -> int | None:
        return dict(self.options).get(name)

    @property
    def is_discrete(self) -> bool:
        return C.INTEGRAL in SETS[self.kind].constraints

    @property
    def shape(self) -> tuple[int, ...]:
        return self.member_shape if self.count is None else (self.count, *self.member_shape)

    @property
    def constraints(self) -> frozenset[Constraint]:
        added = filter(None, (OPTIONS[name].constraint for name, _ in self.options))
        waived = {C.ZERO_DIAGONAL} if self.loops else set()
        return frozenset([*SETS[self.kind].constraints, *added]) - waived

    @property
    def stand_in(self) -> StandIn:
        return SETS[self.kind].stand_in

    @property
    def meaning(self) -> str:
        declared = SETS[self.kind]
        words = (self.complex and declared.complex_meaning) or declared.meaning
        parts = ["complex" if self.complex else "real", words]
        parts += ["zero diagonal"] * (C.ZERO_DIAGONAL in self.constraints)
        parts = [words] if self.is_discrete else parts
        parts += [OPTIONS[name].meaning for name, _ in self.options]
        return ", ".join(parts + ["in each member of the stack"] * (self.count is not None))
