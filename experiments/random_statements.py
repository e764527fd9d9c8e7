"""Seeded random claims. Wherever one has a value, either it or its strict reverse is false."""

import random
from typing import NamedTuple

from conjsearch import Conjecture

_DEFINITE = ["pd({n})", "pd({n}, complex=True)"]
_SEMIDEFINITE = [
    "psd({n})",
    "psd({n}, rank={r})",
    "psd({n}, complex=True)",
    "density({n})",
    "density({n}, complex=True, rank={r})",
    "effect({n})",
    "correlation({n})",
    "correlation({n}, rank={r})",
    "doubly_nonnegative({n})",
    "doubly_nonnegative({n}, rank={r})",
    "similarity({n})",
    "gram({n}, {r})",
]
_HERMITIAN = ["symmetric({n})", "symmetric({n}, complex=True)", "metric({n})", "adjacency({n})"]
_SQUARE = [
    "matrix({n}, {n})",
    "matrix({n}, {n}, rank={r})",
    "matrix({n}, {n}, complex=True)",
    "orthogonal({n})",
    "orthogonal({n}, complex=True)",
    "doubly_stochastic({n})",
    "box(-1, 2, {n}, {n})",
    "nonnegative({n}, {n})",
]
_POSITIVE = ["positive({n})", "box(1/2, 3, {n})"]
_NONNEGATIVE = ["simplex({n})", "nonnegative({n})", "box(0, 1, {n})"]
_SIGNED = ["vector({n})", "box(-5, 5, {n})"]

_OF_SQUARE = [
    "real(tr(X))",
    "real(det(X))",
    "abs(det(X))",
    "real(det(X + Y))",
    "real(tr(X @ Y))",
    "real(tr(X @ Y @ X.H))",
    "real(sum(X))",
    "real(prod(diag(X)))",
    "real(X[0, -1])",
    "frobenius(X @ Y - Y @ X)",
    "schatten(X, 1)",
    "schatten(X - Y, inf)",
    "singular_values(X)[-1]",
]
_OF_HERMITIAN = [*_OF_SQUARE, "eig(X)[0]", "eig(X - Y)[-1]", "tr(expm(X / 9))", "sum(eig(X) ** 3)"]
_OF_SEMIDEFINITE = [*_OF_HERMITIAN, "von_neumann(X)", "tr(sqrtm(X))", "fidelity(X, Y)"]
_OF_DEFINITE = [*_OF_SEMIDEFINITE, "tr(inv(X))", "tr(logm(X))", "relative_entropy(X, Y)"]
_OF_SIGNED = [
    "sum(X)",
    "prod(X)",
    "prod(X - Y)",
    "X @ Y",
    "max(X)",
    "min(X * Y)",
    "norm(X, 3)",
    "sum(sin(X))",
    "mean(exp(-X * X))",
    "sort(X)[0] ** 7",
]
_OF_NONNEGATIVE = [*_OF_SIGNED, "entropy(X)", "sum(sqrt(X))", "sum(X ** 2.5)"]
_OF_POSITIVE = [*_OF_NONNEGATIVE, "sum(log(X))", "sum(X / Y)", "prod(1 / X)"]

_FAMILIES = [
    (_DEFINITE, _OF_DEFINITE),
    (_SEMIDEFINITE, _OF_SEMIDEFINITE),
    (_SEMIDEFINITE, _OF_SEMIDEFINITE),
    (_HERMITIAN, _OF_HERMITIAN),
    (_SQUARE, _OF_SQUARE),
    (_SQUARE, _OF_SQUARE),
    (_POSITIVE, _OF_POSITIVE),
    (_NONNEGATIVE, _OF_NONNEGATIVE),
    (_SIGNED, _OF_SIGNED),
]
_SHAPES = [
    ("{f}", "0"),
    ("0", "{f}"),
    ("{f}", "{g}"),
    ("{f}", "{c}"),
    ("{c} * {f}", "{g}"),
    ("{f} * {g}", "0"),
    ("{f} + {g}", "{c}"),
    ("{c} + {f}", "{c}"),
]
_CONSTANTS = ["1", "2", "1/3", "-1", "100", "1e-9", "1e9", "1e18"]


class Pair(NamedTuple):
    claim: Conjecture
    reverse: Conjecture


def random_pair(seed: int, largest: int) -> Pair:
    """Sizes are spread evenly from 2 to `largest`."""
    draw = random.Random(seed)
    domains, functions = draw.choice(_FAMILIES)
    n = draw.randint(2, largest)
    domain = draw.choice(domains).format(n=n, r=draw.randint(1, n))

    def term() -> str:
        first, second = draw.sample("AB", 2)
        return draw.choice(functions).replace("X", first).replace("Y", second)

    parts = {"f": term(), "g": term(), "c": f"({draw.choice(_CONSTANTS)})"}
    left, right = (side.format(**parts) for side in draw.choice(_SHAPES))
    variables = {name: domain for name in "AB" if name in left + right}
    return Pair(*(Conjecture(f"{left} {sign} {right}", variables) for sign in ("<=", ">")))
