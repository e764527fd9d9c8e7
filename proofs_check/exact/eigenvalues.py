"""Eigenvalues and singular values, in descending order."""

import numpy as np

from proofs_check.exact import linear, scalars, spectra
from proofs_check.exact.scalars import HALF, clamp
from proofs_check.exact.values import Value, each, settle
from proofs_check.exact.work import Work
from proofs_check.graph import Facts


def eig(work: Work, value: Value) -> Value:
    return Value(descending(work, value))


def descending(work: Work, value: Value, similar: Value | None = None) -> np.ndarray:
    diagonal = spectra.diagonal_of(value)
    if diagonal is not None:
        from proofs_check.exact.order import in_order

        found = in_order(work, diagonal, range(len(diagonal)), value.height)
    else:
        found = spectra.eigenvalues(work, value, psd=value.facts.psd, similar=similar)
        found = found[:: len(found) // len(value.re)]
    return np.array(found[::-1], dtype=object)


def singular_values(work: Work, value: Value) -> Value:
    wide = value if value.shape[0] <= value.shape[1] else value.adjoint()
    gram = settle(work, linear.matmul(work, wide, wide.adjoint()))
    gram.facts = Facts(psd=True, rank=value.facts.rank)
    return Value(each(lambda x: scalars.power(work, clamp(x), HALF), descending(work, gram)))
