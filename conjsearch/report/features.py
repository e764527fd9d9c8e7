"""A point in floats, rounded for a reader, and what is notable about it."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.floats import adjoint, largest, without_tiny
from conjsearch.witness.joint_forms import joint_symbol
from proofs_check.domains import C, Domain

# A gap is about the square of the distance from equality, so a point is known only this well.
NEAR = 1e-3
_MOST_ENTRIES, _MOST_ARRAYS, _MOST_REMARKS = 150, 12, 8
_WIDTH = 86


def point_text(domains: Mapping[str, Domain], point: Floats) -> str:
    arrays = {label: array for label, array, _ in _arrays(domains, point)}
    lines = ["The point is too long to print: it is in the run's best.parquet."]
    if len(arrays) <= _MOST_ARRAYS and printed_entries(domains, point) <= _MOST_ENTRIES:
        lines = [_rounded(label, array) for label, array in arrays.items()]
    if found := [*islice(remarks(domains, point), _MOST_REMARKS)]:
        lines.append(textwrap.fill(f"To about three digits, {'; '.join(found)}.", _WIDTH))
    return "\n".join(lines)


def printed_entries(domains: Mapping[str, Domain], point: Floats) -> int:
    return sum(array.size for _, array, _ in _arrays(domains, point))


def _arrays(
    domains: Mapping[str, Domain], point: Floats
) -> Iterator[tuple[str, np.ndarray, Domain]]:
    """Each scalar, vector and matrix, with its label and a domain that it lies in."""
    for name, array in point.items():
        if (domain := domains[name]).kind == "gram":
            array = adjoint(array) @ array
            domain = replace(domain, kind="similarity", rank=domain.member_shape[0])
        symbol = joint_symbol(domain) or (f"K_{name}" if domain.kind == "channel" else name)
        stacked = max(array.ndim - 2, int(domain.count is not None and array.ndim > 1))
        for index in np.ndindex(array.shape[:stacked]):
            yield f"{symbol}{list(index) or ''}", np.asarray(array[index]), domain


def remarks(domains: Mapping[str, Domain], point: Floats) -> Iterator[str]:
    """Nothing is said that a variable's domain, or an earlier remark, makes plain."""
    listed = [*islice(_arrays(domains, point), _MOST_ARRAYS)]
    arrays = {label: array for label, array, _ in listed}
    homes = {label: domain for label, _, domain in listed}
    classes: list[list[str]] = []
    for name, array in arrays.items():
        equal = next((names for names in classes if _near(arrays[names[0]], array)), None)
        classes.append([name]) if equal is None else equal.append(name)
    yield from (" = ".join(names) for names in classes if len(names) > 1)
    distinct = {names[0]: arrays[names[0]] / largest(arrays[names[0]]) for names in classes}
    for name, array in distinct.items():
        if shape := _shape_of(array, homes[name]):
            yield shape.format(name)
    for (name, a), (other, b) in combinations(distinct.items(), 2):
        if (
            a.shape == b.shape
            and a.size > 1
            and a.any()
            and b.any()
            and (relation := _relation(a, b))
        ):
            yield f"{name} and {other} {relation}"


def _shape_of(array: np.ndarray, domain: Domain) -> str:
    if array.size < 2 or not array.any():
        return ""
    if _near(array, np.full_like(array, array.flat[0])):
        return "the entries of {} are equal"
    if array.ndim == 1:
        if (count := np.count_nonzero(np.abs(array) > NEAR)) < len(array):
            return f"{{}} has {count} nonzero {'entry' if count == 1 else 'entries'}"
        period = (p for p in range(2, len(array) // 2 + 1) if _near(array[p:], array[:-p]))
        return next((f"{{}} has period {p}" for p in period), "")
    if len(array) == 1 or len(array.T) == 1:
        return _shape_of(array.ravel(), domain)
    if _is_scalar(array):
        return "{} is a multiple of the identity"
    words, is_square, known = [], len(array) == len(array.T), domain.constraints
    if is_square and _near(array, np.diag(array.diagonal())):
        words.append("is diagonal")
    elif is_square and C.HERMITIAN not in known and _near(array, adjoint(array)):
        words.append("is Hermitian" if np.iscomplexobj(array) else "is symmetric")
    if (rank := np.linalg.matrix_rank(array, NEAR)) < min(*array.shape, domain.rank or len(array)):
        words.append(f"has rank {'one' if rank == 1 else rank}")
    elif not words and is_square and C.ORTHONORMAL_COLUMNS not in known:
        words += ["is a multiple of a unitary matrix"] * _is_scalar(adjoint(array) @ array)
    sums = array.sum(axis=1)
    if not words and known.isdisjoint([C.UNIT_LINE_SUMS, C.UNIT_ROW_SUMS]):
        words += ["has equal row sums"] * _near(sums, np.full_like(sums, sums[0]))
    return "{} " + " and ".join(words) if words else ""


def _relation(a: np.ndarray, b: np.ndarray) -> str:
    """Of arrays whose largest entries have size 1."""
    if _near(b, a * np.vdot(a, b) / (np.vdot(a, a) or 1)):
        return "are proportional"
    if a.ndim == 1:
        return "are orthogonal" if abs(np.vdot(a, b)) <= NEAR else ""
    if len(a) != len(a.T) or _is_scalar(a) or _is_scalar(b):
        return ""
    if np.abs(a @ b).max() <= NEAR:
        return "have product 0"
    return "commute" if _near(a @ b, b @ a) else "anticommute" if _near(a @ b, -b @ a) else ""


def _is_scalar(matrix: np.ndarray) -> bool:
    return len(matrix) == len(matrix.T) and _near(matrix, matrix[0, 0] * np.eye(len(matrix)))


def _near(a: np.ndarray, b: np.ndarray) -> bool:
    return a.shape == b.shape and bool(np.abs(a - b).max(initial=0) <= NEAR * largest(a, b))


def _rounded(label: str, array: np.ndarray) -> str:
    def entry(z: complex) -> str:
        real, imaginary = f"{z.real + 0:.4g}", f"{z.imag:{'+' * bool(z.real)}.4g}i"
        return real if not z.imag else real * bool(z.real) + imaginary

    texts = [entry(z) for z in without_tiny(array, NEAR / 10).flat]
    if array.ndim < 2:
        text = f"[{', '.join(texts)}]" if array.ndim else texts[0]
        return textwrap.fill(f"{label} = {text}", _WIDTH, subsequent_indent=" " * (len(label) + 4))
    table = np.reshape(texts, array.shape)
    widths = np.char.str_len(table).max(axis=0)
    rows = (f"[{', '.join(map(str.rjust, row, widths))}]" for row in table)
    return f"{label} = [" + (",\n" + " " * (len(label) + 4)).join(rows) + "]"
