"""Float members of each domain, drawn from its definition."""

import math

import numpy as np

from proofs_check.language import Statement

DOMAINS = (
    """
vector(4); vector(3, complex=True); matrix(2, 3, count=2); matrix(3, 3, complex=True)
symmetric(3); symmetric(3, complex=True); positive(); positive(2, 3); positive(count=3)
nonnegative(5); box(-1/7, 2/7, 4); box(1/pi, sqrt(2), 4); box(-pi, 0); simplex(6)
simplex(3, count=2); psd(4); psd(4, rank=2); psd(3, complex=True, rank=1, count=2); psd(1)
pd(3); pd(3, complex=True); density(4); density(3, complex=True)
density(4, rank=2, complex=True); effect(3); effect(3, complex=True, rank=2); correlation(4)
correlation(4, rank=2); correlation(3, complex=True, rank=2); doubly_nonnegative(4)
doubly_nonnegative(5, rank=3); similarity(4); similarity(5, rank=3); gram(4, 3); gram(3, 1)
doubly_stochastic(4); orthogonal(3); orthogonal(3, complex=True); isometry(4, 2, count=2)
isometry(3, 2, complex=True); povm(2, 3); povm(2, 3, complex=True, rank=1)
povm(3, 2, rank=2, count=2); matrix(3, 4, rank=2); matrix(3, 2, rank=1, complex=True)
symmetric(4, rank=2, complex=True); metric(5); adjacency(4); adjacency(3, loops=True)
orthogonal(8); isometry(9, 7, complex=True); isometry(41, 2); povm(7, 2, rank=4); real(); real(1)
box(1.4142, 2); box(2, 2); real(count=2); simplex(1); metric(1); orthogonal(1); correlation(1)
""".strip()
    .replace("\n", "; ")
    .split("; ")
)
PSD = {"psd", "pd", "density", "effect", "correlation", "doubly_nonnegative", "similarity", "povm"}


def domain_of(text):
    statement = Statement({"claim": "0 <= 1", "variables": {"X": text}})
    return statement.program(statement.cells[0]).domains["X"]


def bounds_of(text):
    return eval(text, {"box": lambda *a: a[:2], "pi": math.pi, "sqrt": math.sqrt})


def draw_member(text, domain, rng, style):
    """A float member: generic, on the boundary (sparse and singular), or graded."""
    kind, shape = domain.kind, domain.member_shape

    def normal(*shape):
        x = rng.normal(size=shape) + (1j * rng.normal(size=shape) if domain.complex else 0)
        if style == "boundary" and shape:
            keep = rng.random(shape) < 0.6
            keep[..., 0] |= ~keep.any(axis=-1)
            x = x * keep
        if style == "graded" and shape:
            x = (x.T * 10.0 ** -rng.uniform(0, 7, shape[0])).T
        return np.asarray(x)

    if kind in ("orthogonal", "isometry"):
        return np.linalg.qr(normal(*shape))[0]
    if kind == "povm":
        k, n, _ = shape
        tall = np.linalg.qr(normal(k * (domain.rank or n), n))[0].reshape(k, -1, n)
        return tall.conj().swapaxes(1, 2) @ tall
    if kind in PSD:
        n = shape[0]
        factor = normal(n, domain.rank or (n - (style == "boundary" and kind != "pd") or 1))
        factor = abs(factor) if kind in ("doubly_nonnegative", "similarity") else factor
        if kind in ("correlation", "similarity"):
            factor /= np.linalg.norm(factor, axis=1, keepdims=True)
        a = factor @ factor.conj().T
        return a / {"density": np.trace(a).real, "effect": np.linalg.norm(a, 2)}.get(kind, 1)
    if kind == "doubly_stochastic":
        weights = abs(normal(4))
        return sum(w * np.eye(shape[0])[rng.permutation(shape[0])] for w in weights / weights.sum())
    if kind == "metric":
        places = np.cumsum(abs(normal(shape[0], 1)) + 1e-9)
        return abs(places[:, None] - places)
    if domain.rank:
        left = normal(shape[0], domain.rank)
        if kind == "symmetric":
            return left * (-1) ** np.arange(domain.rank) @ left.conj().T
        return left @ normal(domain.rank, shape[1])
    x = normal(*shape)
    match kind:
        case "symmetric":
            return x + x.conj().T
        case "positive" | "nonnegative":
            return abs(x) + (kind == "positive") * 1e-30
        case "simplex":
            return abs(x) / abs(x).sum()
        case "gram":
            return (abs(x) + (x == 0).all(axis=0)) / np.linalg.norm(
                abs(x) + (x == 0).all(axis=0), axis=0
            )
        case "box":
            return np.clip(3 * x, *bounds_of(text))
        case "adjacency":
            return np.clip(x + x.T, 0, 1) * (1 - np.eye(len(x)) * ("loops" not in text))
    return x


def draw(text, rng, style="generic"):
    domain = domain_of(text)
    members = [draw_member(text, domain, rng, style) for _ in range(domain.count or 1)]
    return np.reshape(members, domain.shape)
