"""What a proof is, and when it checks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from proofs_check.paper import sums
from proofs_check.paper.axioms import AXIOMS, Basis, Fact
from proofs_check.paper.formulas import Meaning, Scope, Signed, split_head
from proofs_check.paper.orders import EVERY_ORDER, Orders, ProofError
from proofs_check.paper.sums import Index


@dataclass(frozen=True)
class Cite:
    """The claim is a rule's conclusion, with `given` in place of its placeholders.

    `premises` has, for each premise of the rule, a formula that equals its slack and has its sign.
    """

    rule: str
    given: tuple[str, ...]
    premises: tuple[str, ...]


@dataclass(frozen=True)
class Cases:
    """Earlier proofs make the same claim, on ranges of q that together make up this one."""

    proofs: tuple[str, ...]


@dataclass(frozen=True)
class Step:
    """A claim at all values of the indices in `head`.

    As text, `by` is a formula that equals the claim's slack identically, and whose sign follows
    from the signs of the facts that it is built from.
    """

    head: str
    claim: str
    by: str | Cite | Cases


@dataclass(frozen=True)
class Proof:
    """The last step is the theorem. It holds under `hypotheses`, for every n and q in `orders`."""

    title: str
    hypotheses: tuple[str, ...]
    steps: tuple[Step, ...]
    orders: str = EVERY_ORDER

    @property
    def name(self) -> str:
        return self.steps[-1].head.partition("(")[0]

    @property
    def claim(self) -> str:
        return self.steps[-1].claim


@dataclass(frozen=True)
class ProofCheck:
    proof: Proof
    checked: tuple[str, ...]  # the steps that passed, in words
    theorem: Fact | None
    error: str = ""


def check_all(proofs: Iterable[Proof], known: Iterable[Fact] = AXIOMS) -> list[ProofCheck]:
    """Check each proof in turn. One that checks may be used by those after it."""
    facts, checks = list(known), []
    for proof in proofs:
        checked: list[str] = []
        try:
            theorem = _Checker(proof, facts).theorem(checked)
        except ProofError as error:
            checks.append(ProofCheck(proof, tuple(checked), None, str(error)))
        else:
            facts.append(theorem)
            checks.append(ProofCheck(proof, tuple(checked), theorem))
    return checks


class _Checker:
    def __init__(self, proof: Proof, known: Iterable[Fact]) -> None:
        self.proof = proof
        self.bare = Scope(Orders.parse(proof.orders))  # claims are read here, with no facts
        self.facts = {split_head(fact.head)[0]: fact for fact in known}
        self.used: set[str] = set()

    def theorem(self, checked: list[str]) -> Fact:
        names = []
        for step in self.proof.steps:
            name, indices = split_head(step.head)
            try:
                if name in self.facts:
                    raise ProofError("its name is taken")
                reason = self._justify(step, self.bare.for_all(indices))
            except ProofError as error:
                raise ProofError(f"step {name}: {error}") from None
            self.facts[name] = Fact(step.head, step.claim, orders=self.proof.orders)
            names.append(name)
            checked.append(f"{step.head}: {step.claim}, {reason}")
        if idle := set(names[:-1]) - self.used:
            raise ProofError(f"the theorem does not use the steps {sorted(idle)}")
        basis = Basis()
        for name in self.used:
            basis = basis.joined(self.facts[name].basis)
        if sorted(self.proof.hypotheses) != sorted(basis.hypotheses):
            raise ProofError(
                f"it declares {sorted(self.proof.hypotheses)} but uses {sorted(basis.hypotheses)}"
            )
        return Fact(self.proof.steps[-1].head, self.proof.claim, basis, self.proof.orders)

    def _justify(self, step: Step, scope: Scope) -> str:
        match step.by:
            case Cases(names):
                return self._by_cases(step, names)
            case Cite() as citation:
                _establish(scope.slack(step.claim), self._conclusion(citation, scope), "the rule")
                return f"by the rule {citation.rule}, whose premises are proved"
            case formula:
                value = self._with_facts(scope).value(formula)
                _establish(scope.slack(step.claim), value, formula)
                return f"as its slack is identically {formula}, which is {value.sign.value}"

    def _by_cases(self, step: Step, names: tuple[str, ...]) -> str:
        cases = [self._use(name) for name in names]
        for case in cases:
            is_plain = not (case.premises or split_head(case.head)[1])
            if case.claim != step.claim or not is_plain:
                raise ProofError(f"the case {case.head} claims {case.claim}")
        ranges = ", ".join(case.orders for case in cases)
        if not cases or not self.bare.orders.are_union_of(Orders.parse(c.orders) for c in cases):
            raise ProofError(f"the cases {ranges} do not make up {self.proof.orders}")
        return f"as the cases {ranges} make up {self.proof.orders}"

    def _conclusion(self, citation: Cite, scope: Scope) -> Signed:
        rule = self._use_here(citation.rule)
        if (len(citation.given), len(citation.premises)) != (
            len(rule.placeholders),
            len(rule.premises),
        ):
            raise ProofError(f"{rule.head} takes {rule.placeholders} and needs {rule.premises}")
        meanings: dict[str, Meaning] = {}
        for head, formula in zip(rule.placeholders, citation.given, strict=True):
            name, indices = split_head(head)
            meanings[name] = partial(_formula_at, scope, indices, formula)
        inside = Scope(scope.orders, names=meanings)
        for premise, formula in zip(rule.premises, citation.premises, strict=True):
            any_index = (sums.new_index(),)
            value = self._with_facts(scope).binding(("m",), any_index).value(formula)
            slack = inside.binding(("m",), any_index).slack(premise)
            _establish(slack, value, f"{formula}, given for the premise {premise},")
        return inside.slack(rule.claim)

    def _with_facts(self, scope: Scope) -> Scope:
        names: Mapping[str, Meaning] = {name: partial(self._slack, name) for name in self.facts}
        return Scope(scope.orders, scope.indices, names)

    def _slack(self, name: str, indices: tuple[Index, ...]) -> Signed:
        fact = self._use_here(name)
        if fact.premises:
            raise ProofError(f"{name} is a rule, and must be cited with its premises")
        return self.bare.binding(split_head(fact.head)[1], indices).slack(fact.claim)

    def _use_here(self, name: str) -> Fact:
        fact = self._use(name)
        if not Orders.parse(fact.orders).include(self.bare.orders):
            raise ProofError(f"{name} is known for q in {fact.orders}, not {self.proof.orders}")
        return fact

    def _use(self, name: str) -> Fact:
        if name not in self.facts:
            raise ProofError(f"{name} is not an established fact")
        self.used.add(name)
        return self.facts[name]


def _formula_at(
    scope: Scope, names: tuple[str, ...], formula: str, indices: tuple[Index, ...]
) -> Signed:
    return scope.binding(names, indices).value(formula)


def _establish(slack: Signed, known: Signed, source: str) -> None:
    if not sums.are_identical(slack.polynomial, known.polynomial):
        raise ProofError(f"{source} does not give the slack of the claim")
    if not known.sign.implies(slack.sign):
        raise ProofError(f"{source} is {known.sign.value}, but must be {slack.sign.value}")
