"""Whether an exact array belongs to a domain. Only irrational bounds are compared in balls."""

from collections.abc import Callable
from pkgutil import resolve_name

import numpy as np

from proofs_check.domains import SETS, Constraint, Domain
from proofs_check.exact import spectra
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.scalars import ONE, ZERO
from proofs_check.exact.values import Value, common_height, identity, multiply_matrices, to_matrix
from proofs_check.exact.work import Exhausted, Imprecise, Work
from proofs_check.graph import ancestors

_LONGEST_SUM = 2**20
_LARGE = 32  # rows and columns, from which `shortcuts` is loaded, and beats elimination


def find_fault(work: Work, domain: Domain, value: Value) -> str | None:
    """What keeps a rational array out of the domain, leaving aside `Domain.bounds`."""
    if value.shape != domain.shape:
        return f"its shape is {value.shape}, not {domain.shape}"
    if value.im is not None and not domain.complex:
        return "it has an imaginary part"
    members = [value] if domain.count is None else [value[k] for k in range(domain.count)]
    for k, member in enumerate(members):
        if fault := _member_fault(work, domain, member):
            return fault if domain.count is None else f"in member {k}, {fault}"
    return None


def _member_fault(work: Work, domain: Domain, member: Value) -> str | None:
    both = _proves_psd_and_rank(work, domain, member)
    implied = {Constraint.PSD} if both or Constraint.DEFINITE in domain.constraints else set()
    for constraint in filter((domain.constraints - implied).__contains__, Constraint):
        work.spend(2 * member.re.size + 20, member.height)
        if not _meets(work, domain, member, constraint):
            return constraint.value
    if not domain.rank or both or all(_has_rank(work, x, domain.rank) for x in _matrices(member)):
        return None
    return f"its rank is above {domain.rank}"


def _meets(work: Work, domain: Domain, member: Value, constraint: Constraint) -> bool:
    if constraint in _CHECKS:
        return _CHECKS[constraint](work, member)
    further = resolve_name(f"proofs_check.exact.{SETS[domain.kind].file or 'positivity'}:CHECKS")
    return further[constraint](work, domain, member)


def find_bounds_fault(work: Work, domain: Domain, value: Value) -> str | None:
    """What puts an array outside `Domain.bounds`. Raises `Imprecise` if that stays open."""
    if domain.bounds is None:
        return None
    evaluation = Evaluation(work, ancestors(domain.bounds), {})
    if evaluation.unproved:
        raise Imprecise(evaluation.unproved[0])
    low, high = (evaluation.values[node].re for node in domain.bounds)
    work.spend(4 * value.re.size, value.height + work.max_height)
    if (value.re < low).any() or (value.re > high).any():
        return Constraint.BOUNDED.value
    if not ((value.re >= low).all() and (value.re <= high).all()):
        raise Imprecise("an entry is too close to a bound")
    return None


def _matrices(value: Value) -> list[Value]:
    return [value[index] for index in np.ndindex(value.shape[:-2])]


def _equal(left: Value, right: Value) -> bool:
    real = left.im is None and right.im is None
    return bool((left.re == right.re).all() and (real or (left.imag == right.imag).all()))


def _diagonal(value: Value) -> Value:
    return value.linear(lambda part: part.diagonal(0, -2, -1))


def _sum_height(work: Work, value: Value, terms: int) -> int:
    """The length of a sum of `terms` entries."""
    height = terms * value.height
    if height > work.max_height:
        height = min(height, common_height(work, value.numbers(), min(height, _LONGEST_SUM)))
    if height > _LONGEST_SUM:
        raise Exhausted("the limit on the length of a sum was reached")
    return height


def _sums_to(work: Work, value: Value, axis: int, total: Value | None = None) -> bool:
    """Whether the sums along an axis are `total`, or else all 1."""
    work.spend(2 * value.re.size, _sum_height(work, value, value.shape[axis]))
    sums = value.linear(lambda part: np.add.reduce(part, axis=axis, initial=ZERO))
    return _equal(sums, Value(ONE) if total is None else total)


def _is_hermitian(work: Work, value: Value) -> bool:
    return _equal(value, value.adjoint())


def _proves_psd_and_rank(work: Work, domain: Domain, value: Value) -> bool:
    """One proof serves for both, which halves the work on a large matrix."""
    if domain.rank is None or Constraint.PSD not in domain.constraints or value.shape[-1] < _LARGE:
        return False
    from proofs_check.exact.shortcuts import proves_semidefinite

    most = domain.rank * (1 if value.im is None else 2)
    proofs = (proves_semidefinite(work, x.embedded(), most) for x in _matrices(value))
    return _is_hermitian(work, value) and all(proofs)


def _has_rank(work: Work, value: Value, most: int) -> bool:
    if min((matrix := value.embedded()).shape) >= _LARGE:
        from proofs_check.exact.shortcuts import spanning_columns

        columns = spanning_columns(work, matrix)
        if columns is not None and len(columns) <= most * (1 if value.im is None else 2):
            return True
    return spectra.rank(work, value) <= most


def _is_psd(work: Work, value: Value, *, strictly: bool = False) -> bool:
    def holds(matrix: Value) -> bool:
        if len(real := matrix.embedded()) >= _LARGE:
            from proofs_check.exact.shortcuts import proves_definite, proves_semidefinite

            if proves_definite(work, real) if strictly else proves_semidefinite(work, real):
                return True
        sign = spectra.least_sign(work, matrix)
        return sign > ZERO if strictly else sign >= ZERO

    return _is_hermitian(work, value) and all(map(holds, _matrices(value)))


def _is_below_identity(work: Work, value: Value) -> bool:
    complement = identity(value.shape[-1]) - value
    complement.height = value.height + 1
    return _is_psd(work, complement)


def _is_metric(work: Work, value: Value) -> bool:
    d, n = value.re, len(value.re)
    if value.im is not None or not (d[~np.eye(n, dtype=bool)] > ZERO).all():
        return False
    if (height := common_height(work, value.numbers(), work.max_height)) <= work.max_height:
        # Over a common denominator the entries are integers, and often fit a machine's words.
        integers = [int(x) for x in to_matrix(d).numer_denom()[0].entries()]
        short = max(map(abs, integers)) < 2**62
        d = np.array(integers, dtype=np.int64 if short else object).reshape(n, n)
        work.spend(n**3, 0 if short else height, native=short)
    else:
        work.spend(2 * n**3, 2 * value.height)
    return all((d <= d[:, [k]] + d[k]).all() for k in range(n))


def _has_unit_columns(work: Work, value: Value) -> bool:
    return _sums_to(work, Value((value * value.conjugate()).re, height=4 * value.height + 1), -2)


def gram(work: Work, value: Value) -> Value:
    """AᴴA, with no rounding."""
    height = 2 * _sum_height(work, value, 2 * len(value.re))
    work.store(value.shape[1] ** 2, height)
    product = multiply_matrices(work, value.adjoint(), value, height)
    return Value(product.re, product.im, height)


def _has_orthonormal_columns(work: Work, value: Value) -> bool:
    """Of a matrix, or of the matrices of a stack set one above another."""
    columns = value.shape[-1]
    return _equal(gram(work, value.linear(lambda x: x.reshape(-1, columns))), identity(columns))


_CHECKS: dict[Constraint, Callable[[Work, Value], bool]] = {
    Constraint.NONNEGATIVE: lambda work, x: x.im is None and (x.re >= ZERO).all(),
    Constraint.POSITIVE: lambda work, x: x.im is None and (x.re > ZERO).all(),
    Constraint.BOUNDED: lambda work, x: x.im is None,  # the rest is left to `find_bounds_fault`
    Constraint.HERMITIAN: _is_hermitian,
    Constraint.UNIT_DIAGONAL: lambda work, x: _equal(_diagonal(x), Value(ONE)),
    Constraint.ZERO_DIAGONAL: lambda work, x: _equal(_diagonal(x), Value(ZERO)),
    Constraint.UNIT_SUM: lambda work, x: _sums_to(work, x.linear(np.ravel), 0),
    Constraint.UNIT_LINE_SUMS: lambda work, x: all(_sums_to(work, x, k) for k in (-1, -2)),
    Constraint.UNIT_ROW_SUMS: lambda work, x: _sums_to(work, x, -1),
    Constraint.UNIT_TRACE: lambda work, x: _sums_to(work, _diagonal(x), -1),
    Constraint.SUM_TO_IDENTITY: lambda work, x: _sums_to(work, x, 0, identity(x.shape[-1])),
    Constraint.UNIT_LENGTH: lambda work, x: _has_unit_columns(work, x[:, None]),
    Constraint.UNIT_COLUMNS: _has_unit_columns,
    Constraint.ORTHONORMAL_COLUMNS: _has_orthonormal_columns,
    Constraint.TRACE_PRESERVING: _has_orthonormal_columns,
    Constraint.METRIC: _is_metric,
    Constraint.DEFINITE: lambda work, x: _is_psd(work, x, strictly=True),
    Constraint.PSD: _is_psd,
    Constraint.BELOW_IDENTITY: _is_below_identity,
    Constraint.CONTRACTION: lambda work, x: _is_below_identity(work, gram(work, x)),
    Constraint.NORMAL: lambda work, x: _equal(gram(work, x), gram(work, x.adjoint())),
}
