"""Arguments that are typically not what their function needs.

A search would test such a claim only on a thin set, like the symmetric matrices among all, and
report on it as if on the whole domain.
"""

import ast
from collections.abc import Mapping, Sequence

import numpy as np

from conjsearch.advice.places import Place, places_in
from conjsearch.advice.samples import Sample, Sampler
from proofs_check.graph import (
    Comparison,
    Condition,
    Hypothesis,
    Node,
    Op,
    Relation,
    ancestors,
    sides,
)
from proofs_check.language import Cell, Space

_OF_STATES = ("fidelity", "relative_entropy")
_ENOUGH = 5  # typical points at which a premise fails
# For each premise that is an equation: what it needs, what was found, and how to assume it.
_EQUATIONS = {
    Hypothesis.REAL: (
        "a real argument",
        "one is complex. `.H` conjugates, and `.T`, `@` and `outer` do not",
        "imag(z) == 0",
    ),
    Hypothesis.HERMITIAN: (
        "a Hermitian (if real, symmetric) matrix",
        "one is not",
        "M == M.H",
    ),
    Hypothesis.UNIT_DIAGONAL: (
        "a matrix whose diagonal is all ones",
        "one's is not",
        "diag(M) == 1",
    ),
}


def refuse_unmet_premises(space: Space, cell: Cell, sampler: Sampler) -> None:
    region = space.region(cell)
    if not (required := region.required):
        return
    places = {p.text(): p for p in places_in(space) if isinstance(p.tree, ast.Call | ast.BinOp)}
    variables = {a: _variables(sides([a])) for a in region.assumptions}
    demands = [_Demand(node, places[text], variables) for node, text in required if text in places]
    roots = [*(demand.root for demand in demands), *sides(region.assumptions)]
    samples = []
    for sample in sampler.samples(region, roots):
        samples.append(sample)
        demands = [demand for demand in demands if not demand.is_cleared_by(sample)]
        if not demands or any(demand.failures >= _ENOUGH for demand in demands):
            break
    # A vector that may be a ket gets its own advice, before that on being real.
    for demand in sorted(demands, key=lambda demand: not demand.may_be_ket):
        if message := demand.complaint(samples):
            raise demand.place.error(message, cell)


class _Demand:
    """What one place requires of one argument, and the assumptions that bear on it."""

    def __init__(self, node: Node, place: Place, variables: Mapping[Condition, set[Node]]) -> None:
        self.place = place
        self._function = place.text(place.tree.func) if isinstance(place.tree, ast.Call) else ""
        (self._argument,), (self._hypothesis,) = node.args, node.attrs
        self.root = self._argument if self._hypothesis is Hypothesis.PSD else node
        # A sign holds on a thin set only if the entries or the eigenvalues sum to 0.
        self._of_sign = self._hypothesis not in _EQUATIONS
        self.may_be_ket = self._function in (*_OF_STATES, "entropy") and len(node.shape) == 1
        self.failures = 0
        linked = _variables([node]) if variables else set()
        for _ in variables:
            linked = linked.union(*(each for each in variables.values() if each & linked))
        self._assumptions = [a for a, each in variables.items() if each & linked]

    def is_cleared_by(self, sample: Sample) -> bool:
        """Whether the sample shows that there is nothing to refuse."""
        if self._argument not in sample.values:
            return False
        if self._of_sign:
            self.may_be_ket &= self._looks_like_ket(sample)
            if not (self.may_be_ket or self._sums_to_zero(sample)):
                return True
        if not all(map(sample.meets, self._assumptions)):
            return False
        self.failures += self._fails(sample)
        # No one sample shows that a vector is never a ket.
        return not (self._fails(sample) or (self.may_be_ket and self._of_sign))

    def complaint(self, samples: list[Sample]) -> str:
        met = [a for a in self._assumptions if any(sample.meets(a) for sample in samples)]
        typical = [sample for sample in samples if all(map(sample.meets, met))]
        # No typical point meets these, so they may confine the search to where the premise holds.
        narrow = [a for a in self._assumptions if not (typical and a in met)]
        reached = [sample for sample in typical or samples if self._argument in sample.values]
        failed = list(filter(self._fails, reached))
        if not failed:
            return ""
        signs = (self._may_give_sign(c) for each in narrow for c in each.comparisons)
        if self.may_be_ket and not any(signs):
            return _ket_message(self._function)
        is_thin = not self._of_sign or all(map(self._sums_to_zero, failed))
        is_always = failed == reached and not narrow
        return _thin_message(self._hypothesis, self._function) if is_thin and is_always else ""

    def _may_give_sign(self, assumption: Comparison) -> bool:
        """As `x >= 1` does to x, and so to `x / sum(x)`."""
        pair = assumption.smaller, assumption.larger
        for smaller, larger in [pair, pair[::-1]][: 1 + (assumption.relation is Relation.EQUAL)]:
            vector = larger.args[0] if larger.op is Op.MIN else larger
            if vector.shape and not vector.facts.nonnegative and smaller.facts.nonnegative:
                return self._of_sign and assumption.relation is not Relation.UNEQUAL
        return False

    def _fails(self, sample: Sample) -> bool:
        if self._hypothesis is Hypothesis.PSD:  # asked only of a matrix whose trace is 0
            return bool(np.abs(sample.floats(self._argument)).max() > 1e-9)
        return self.root in sample.undefined

    def _looks_like_ket(self, sample: Sample) -> bool:
        x = sample.floats(self._argument)
        if self._function in _OF_STATES:  # what sums to 1 is meant as probabilities
            return bool(abs(x.sum() - 1) > 1e-9)
        return bool(abs(np.linalg.norm(x) - 1) < 1e-6)

    def _sums_to_zero(self, sample: Sample) -> bool:
        x = sample.floats(self._argument)
        total = np.trace(x) if self._hypothesis is Hypothesis.PSD else x.sum()
        return bool(abs(total) <= 1e-9 * np.abs(x).max())


def _variables(roots: Sequence[Node]) -> set[Node]:
    return {node for node in ancestors(roots) if node.op is Op.VARIABLE}


def _ket_message(function: str) -> str:
    name, pure, mixed = function, "outer(x, conj(x)), outer(y, conj(y))", "diag(x), diag(y)"
    kets = " or declare them as `ket(n)`"
    if function == "entropy":
        name, pure, mixed, kets = "von_neumann", "outer(x, conj(x))", "diag(x)", ""
    return (
        f"`{function}` reads a vector as probabilities, and here an entry can be negative "
        f"or complex. For pure states, write `{name}({pure})`{kets}. For probabilities, use "
        f"`simplex` or `nonnegative`, assume `x >= 0`, or write `{name}({mixed})`."
    )


def _thin_message(hypothesis: Hypothesis, function: str) -> str:
    name = f"`{function}`" if function else "this power"
    if hypothesis in _EQUATIONS:
        needed, found, equation = _EQUATIONS[hypothesis]
        other = _FOR_ANY_MATRIX.get(function, "") if hypothesis is Hypothesis.HERMITIAN else ""
        return (
            f"{name} needs {needed}, and at typical points this {found}. {other}To search only "
            f"where it is, declare a domain that makes it so, or assume `{equation}`."
        )
    total = "trace" if hypothesis is Hypothesis.PSD else "sum"
    wanted = "positive semidefinite" if total == "trace" else "nonnegative"
    return (
        f"{name} needs a {wanted} argument, and this one has {total} 0, so it is {wanted} only "
        f"where it is 0. To search only there, assume `M == 0`."
    )


_SIMILAR = "For PSD A and B, `sqrtm(B) @ A @ sqrtm(B)` is PSD and has the eigenvalues of `A @ B`. "
_FOR_ANY_MATRIX = {
    "eig": "For any square matrix, `eigvals(M)` gives the eigenvalues in no set order, and their "
    f"largest modulus is `spectral_radius(M)`. {_SIMILAR}",
    **dict.fromkeys(("sqrtm", "logm", "powm", "von_neumann", ""), _SIMILAR),  # "" is `^`
}
