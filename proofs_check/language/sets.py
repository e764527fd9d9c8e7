"""The domains of the language: how each is written, and what it implies for its variable."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from proofs_check.domains import Constraint as C
from proofs_check.domains import Domain
from proofs_check.graph import Node, Op
from proofs_check.language import closed
from proofs_check.language.arrays import adjoint, matmul
from proofs_check.language.builder import Builder, Value, check_size, integer, integers, value_name
from proofs_check.language.messages import Fault, misspelling, quoted
from proofs_check.language.numbers import INFINITY_IS_AN_ORDER
from proofs_check.language.words import not_negative


class Kind(NamedTuple):
    arguments: str  # a letter for each size, or * for any shape
    shape: str  # of a witness, in those letters
    constraints: tuple[C, ...]
    options: str  # besides `count`
    meaning: str


_PSD = (C.HERMITIAN, C.PSD)
_BOTH = "complex rank"
KINDS: Mapping[str, Kind] = {
    "real": Kind("*", "*", (), "", "any entries"),
    "vector": Kind("n", "n", (), "complex", "any entries"),
    "matrix": Kind("mn", "mn", (), _BOTH, "any entries"),
    "symmetric": Kind("n", "nn", (C.HERMITIAN,), _BOTH, "equal to its own adjoint"),
    "positive": Kind("*", "*", (C.POSITIVE,), "", "entries > 0"),
    "nonnegative": Kind("*", "*", (C.NONNEGATIVE,), "", "entries >= 0"),
    "box": Kind("*", "*", (C.BOUNDED,), "", "entries between the bounds, inclusive"),
    "simplex": Kind("n", "n", (C.NONNEGATIVE, C.UNIT_SUM), "", "entries >= 0 with sum 1"),
    "psd": Kind("n", "nn", _PSD, _BOTH, "positive semidefinite"),
    "pd": Kind("n", "nn", (*_PSD, C.DEFINITE), "complex", "positive definite"),
    "density": Kind("n", "nn", (*_PSD, C.UNIT_TRACE), _BOTH, "PSD with trace 1"),
    "effect": Kind("n", "nn", (*_PSD, C.BELOW_IDENTITY), _BOTH, "PSD with eigenvalues <= 1"),
    "correlation": Kind("n", "nn", (*_PSD, C.UNIT_DIAGONAL), _BOTH, "PSD with unit diagonal"),
    "doubly_nonnegative": Kind("n", "nn", (*_PSD, C.NONNEGATIVE), "rank", "PSD with entries >= 0"),
    "similarity": Kind(
        "n",
        "nn",
        (*_PSD, C.NONNEGATIVE, C.UNIT_DIAGONAL),
        "rank",
        "PSD with entries >= 0 and unit diagonal",
    ),
    "gram": Kind(
        "nr", "rn", (C.NONNEGATIVE, C.UNIT_COLUMNS), "", "W.T @ W for some W >= 0 with unit columns"
    ),
    "doubly_stochastic": Kind(
        "n", "nn", (C.NONNEGATIVE, C.UNIT_LINE_SUMS), "", "entries >= 0, row and column sums 1"
    ),
    "orthogonal": Kind("n", "nn", (C.ORTHONORMAL_COLUMNS,), "complex", "orthonormal columns"),
    "metric": Kind(
        "n",
        "nn",
        (C.HERMITIAN, C.NONNEGATIVE, C.ZERO_DIAGONAL, C.METRIC),
        "",
        "the distances between distinct points of a metric space",
    ),
    "isometry": Kind("mn", "mn", (C.ORTHONORMAL_COLUMNS,), "complex", "orthonormal columns"),
    "povm": Kind("nk", "knn", (*_PSD, C.SUM_TO_IDENTITY), _BOTH, "PSD matrices with sum I"),
    "adjacency": Kind(
        "n",
        "nn",
        (C.HERMITIAN, C.NONNEGATIVE, C.BOUNDED, C.ZERO_DIAGONAL),
        "loops",
        "symmetric with entries in [0, 1]",
    ),
}
_SYNONYMS = {
    "hermitian": "symmetric(n, complex=True)",
    "spd": "pd(n)",
    "unitary": "orthogonal(n, complex=True)",
    **dict.fromkeys(("scalar", "float", "number", "reals", "R"), "real()"),
}


def unknown_domain(name: str) -> str:
    advice = f" Write `{_SYNONYMS[name]}`." if name in _SYNONYMS else misspelling(name, KINDS)
    return (
        f"{quoted(name)} is not a domain.{advice or ' The domains are ' + ', '.join(KINDS) + '.'}"
    )


def make_domain(g: Builder, name: str, args: list[Value], options: dict[str, Value]) -> Domain:
    kind = KINDS[name]
    bounds = None
    if name == "box":
        bounds, args = _bounds(g, args[:2]), args[2:]
    elif name == "adjacency":
        bounds = g.node(0), g.node(1)
        if len(args) == 2 and "loops" not in options:
            args, options = args[:1], options | {"loops": args[1]}
    allowed = [*kind.options.split(), "count"]
    for option in options:
        if option not in allowed:
            raise Fault(f"`{name}` has no option {quoted(option)}. It takes {', '.join(allowed)}.")
    constraints = frozenset(kind.constraints)
    if _flag(options, "loops"):
        constraints -= {C.ZERO_DIAGONAL}
    count = integer(options["count"], "`count`", 1) if "count" in options else None
    domain = Domain(
        name, _shape(name, args), constraints, _flag(options, "complex"), None, count, bounds
    )
    check_size(domain.shape)
    if "rank" in options:
        rank = integer(options["rank"], "`rank`", 1)
        if name == "povm" and rank * domain.member_shape[0] < domain.shape[-1]:
            raise Fault(f"this domain is empty: so few matrices of rank {rank} cannot sum to I.")
        if rank < min(domain.shape[-2:]):
            domain = replace(domain, rank=rank)
    return domain


def _flag(options: dict[str, Value], name: str) -> bool:
    flag = options.get(name, False)
    if isinstance(flag, Node) and flag.value in (0, 1):
        flag = flag.value
    if flag not in (False, True):
        raise Fault(f"`{name}` must be True or False, and this is {value_name(flag)}.")
    return bool(flag)


def _shape(name: str, args: list[Value]) -> tuple[int, ...]:
    kind = KINDS[name]
    if kind.arguments == "*":
        return integers(args[0] if len(args) == 1 else tuple(args), "a size", 1)
    if len(args) != len(kind.arguments):
        form = f"`{name}({', '.join(kind.arguments)})`"
        scalar = "" if args else " A real scalar is `real()`."
        raise Fault(f"the form is {form}, with options by name.{scalar}")
    sizes = dict(zip(kind.arguments, integers(tuple(args), "a size", 1), strict=True))
    if name == "isometry" and sizes["m"] < sizes["n"]:
        raise Fault("this domain is empty: `isometry(m, n)` needs m >= n.")
    return tuple(sizes[letter] for letter in kind.shape)


def _bounds(g: Builder, args: list[Value]) -> tuple[Node, Node]:
    if len(args) < 2:
        raise Fault("the form is `box(lo, hi, *shape)`.")
    low, high = map(g.node, args)
    for bound in (low, high):
        if isinstance(bound.value, float):
            raise Fault(
                f"{INFINITY_IS_AN_ORDER} Use `real(...)`, and put a finite bound in `assume`."
            )
        closed.approximate(g, bound)
    if closed.compare(g, low, high) > 0:
        raise Fault("this domain is empty: `box(lo, hi)` needs lo <= hi.")
    return low, high


def bind(g: Builder, name: str, domain: Domain) -> Node:
    """What the variable's name stands for."""
    has = domain.constraints.__contains__
    variable = g.learn(
        g.make(Op.VARIABLE, shape=domain.shape, attrs=(name,)),
        real=not domain.complex,
        nonnegative=has(C.NONNEGATIVE)
        or has(C.POSITIVE)
        or (domain.bounds is not None and not_negative(domain.bounds[0])),
        hermitian=has(C.HERMITIAN),
        psd=has(C.PSD),
        unit_diagonal=has(C.UNIT_DIAGONAL),
        rank=domain.rank,
    )
    if has(C.ZERO_DIAGONAL):
        g.words.hollow.add(variable)
    if domain.kind != "gram":
        return variable
    return g.learn(matmul(g, adjoint(g, variable), variable), psd=True, unit_diagonal=True)
