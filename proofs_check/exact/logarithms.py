"""The logarithm of a PSD matrix, and tr(R log S), where S may be singular."""

from collections.abc import Callable

from flint import arb, fmpq

from proofs_check.exact import scalars, spectra
from proofs_check.exact.elementary import log_of, xlogx_of
from proofs_check.exact.matrix_functions import apply
from proofs_check.exact.scalars import ONE, ZERO, Real
from proofs_check.exact.values import Value, settle, total
from proofs_check.exact.work import Work


def logm(work: Work, value: Value) -> Value:
    return apply(work, value, log_of, lambda nonzero, error: error / nonzero[0])


def trace_log(work: Work, state: Value, reference: Value) -> Value:
    if state.re is reference.re and state.im is reference.im:
        found = spectra.eigenvalues(work, state, psd=True)
        work.spend(scalars.FUNCTION_COST * len(found))
        return Value(sum(map(xlogx_of, found), ZERO) / (1 if state.im is None else 2))

    def on_support(function: Callable[[Real], Real], at_zero: Real) -> Value:
        """tr(R f(S)), where f is `function` away from 0."""

        def modulus(nonzero: list[Real], error: arb) -> Real:
            # For log and for a constant, this bounds the slope of every chord, from 0 too.
            jumps = (abs(function(x) - at_zero) for x in (nonzero[0], nonzero[-1]))
            return (1 + sum(jumps)) / nonzero[0] * error

        image = apply(work, reference, lambda x: at_zero if x == ZERO else function(x), modulus)
        work.spend(4 * state.re.size, state.height + work.max_height)
        terms = Value((state * settle(work, image).conjugate()).re)
        return total(work, (0, 1), settle(work, terms))

    result = on_support(log_of, ZERO)
    # That succeeded, so each eigenvalue is known to be either 0 or > 0.
    diagonal = spectra.diagonal_of(reference)
    found = spectra.eigenvalues(work, reference, psd=True) if diagonal is None else diagonal
    if any(x == ZERO for x in found):
        if state.is_exact and reference.is_exact:
            # The support of a sum of PSD matrices is the span of their supports.
            outside = fmpq(spectra.rank(work, state + reference) - spectra.rank(work, reference))
        else:
            outside = on_support(lambda x: ZERO, ONE).re.item()
        premise = "the support of the first matrix to lie within that of the second"
        work.require(outside == ZERO, outside > ZERO, premise)
    return result
