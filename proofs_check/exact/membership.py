"""Whether an exact array belongs to a domain. Only irrational bounds are compared in balls."""

from collections.abc import Callable, Set
from pkgutil import resolve_name

from proofs_check.domains import C, Constraint, Domain
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.scalars import ONE, ZERO
from proofs_check.exact.spectra import is_below_identity, is_psd
from proofs_check.exact.values import Value
from proofs_check.exact.work import Imprecise, Work
from proofs_check.graph import ancestors

_CHECKS: dict[Constraint, Callable[[Work, Value], bool]] = {
    C.NONNEGATIVE: lambda work, x: x.im is None and (x.re >= ZERO).all(),
    C.POSITIVE: lambda work, x: x.im is None and (x.re > ZERO).all(),
    C.BOUNDED: lambda work, x: x.im is None,  # the rest is left to `find_bounds_fault`
    C.HERMITIAN: lambda work, x: x.equals(x.adjoint()),
    C.UNIT_DIAGONAL: lambda work, x: x.diagonals().equals(Value(ONE)),
    C.ZERO_DIAGONAL: lambda work, x: x.diagonals().equals(Value(ZERO)),
    C.DEFINITE: lambda work, x: is_psd(work, x, strictly=True),
    C.PSD: is_psd,
    C.BELOW_IDENTITY: is_below_identity,
}
# The others are in the `CHECKS` of a file that is loaded when a domain needs it.
FILES = {
    "totals": (
        *(C.UNIT_SUM, C.UNIT_LINE_SUMS, C.UNIT_ROW_SUMS, C.UNIT_TRACE, C.SUM_TO_IDENTITY),
        *(C.UNIT_LENGTH, C.UNIT_COLUMNS),
    ),
    "gram_matrices": (C.ORTHONORMAL_COLUMNS, C.TRACE_PRESERVING, C.CONTRACTION, C.NORMAL),
    "metrics": (C.METRIC,),
    "positivity": (C.M_MATRIX, C.TOTALLY_NONNEGATIVE),
    "discrete": (C.BINARY, C.SIGNS, C.INTEGRAL, C.REGULAR, C.CONNECTED, C.BIPARTITE, C.ACYCLIC),
}
_PLACES = {each: f"proofs_check.exact.{file}:CHECKS" for file in FILES for each in FILES[file]}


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
    wanted = domain.constraints - ({C.PSD} if C.DEFINITE in domain.constraints else set())
    if not domain.rank:
        return _first_unmet(work, domain, member, wanted)
    from proofs_check.exact.low_rank import has_rank, proves_psd_and_rank

    if proves_psd_and_rank(work, domain, member):
        return _first_unmet(work, domain, member, wanted - {C.PSD})
    fault = _first_unmet(work, domain, member, wanted)
    if fault or all(has_rank(work, x, domain.rank) for x in member.matrices()):
        return fault
    return f"its rank is above {domain.rank}"


def _first_unmet(work: Work, domain: Domain, member: Value, wanted: Set[Constraint]) -> str | None:
    for constraint in filter(wanted.__contains__, Constraint):
        work.spend(2 * member.re.size + 20, member.height)
        if not _meets(work, domain, member, constraint):
            return constraint.value
    return None


def _meets(work: Work, domain: Domain, member: Value, constraint: Constraint) -> bool:
    if constraint in _CHECKS:
        return _CHECKS[constraint](work, member)
    return resolve_name(_PLACES[constraint])[constraint](work, domain, member)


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
        return C.BOUNDED.value
    if not ((value.re >= low).all() and (value.re <= high).all()):
        raise Imprecise("an entry is too close to a bound")
    return None
