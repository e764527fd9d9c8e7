"""Finding a sum of known inequalities that is the claim, with copies of variables if need be."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from heapq import heappop, heappush
from time import monotonic
from typing import Any

from conjsearch.provers import NoProof
from conjsearch.provers.entropy import facts
from conjsearch.provers.entropy.facts import Copy, KnownFact, members
from conjsearch.provers.readings import kinds_of_scalars, readings
from proofs_check.proofs.entropy import EntropyReader, H
from proofs_check.proofs.sizes import Poly
from proofs_check.proofs.steps import Claim, Inapplicable, Refused, Step

MOST_VARIABLES = 12
MOST_WITH_COPIES = 7
COPY_EFFORT = 200_000  # in columns, over all the programs that are tried
Copies = tuple[Copy, ...]


def prove(claim: Claim, deadline: float) -> Step:
    failure = NoProof("the time ran out")
    for sizes, reader in readings(EntropyReader, claim, "sums of entropies", _sizes_matter):
        if "H" not in kinds_of_scalars(*reader.gaps) and any(gap.terms for gap in reader.gaps):
            raise Inapplicable("the claim has no entropy")
        try:
            return {"method": "entropy", "sizes": sizes, **Entropies(reader, deadline).proof()}
        except NoProof as error:
            failure = error
    raise failure


def _sizes_matter(reader: EntropyReader) -> bool:
    return kinds_of_scalars(*reader.gaps, *reader.givens.values()) != {"H"}


class Entropies:
    """A reading as vectors, with a coordinate for each set of variables and for each constant."""

    def __init__(self, reader: EntropyReader, deadline: float) -> None:
        self.reader, self.deadline = reader, deadline
        givens = {name: x for name, x in reader.givens.items() if not is_renaming(name)}
        forms = [*reader.gaps, *givens.values()]
        sets = [x for form in forms for term in form.terms if (x := self._labels(term))]
        has_logs = bool(kinds_of_scalars(*forms) - {"H"})
        # Parts that only ever occur together count as one variable, unless their sizes matter.
        groups = defaultdict(list)
        for label in reader.size_of:
            if any(places := tuple(label in x for x in sets)):
                groups[label if has_logs else places].append(label)
        self.variables: list[list[str]] = [*groups.values()]
        if len(groups) > MOST_VARIABLES:
            raise NoProof(f"there are {len(groups)} variables, and the most is {MOST_VARIABLES}")
        self.givens = [KnownFact(name, (), self.vector(form)) for name, form in givens.items()]
        for k, (label, *_) in enumerate(self.variables if has_logs else ()):
            try:
                bound = reader.fact("size", [[label]], [])
            except Refused:  # its size has no logarithm that can be written
                continue
            self.givens.append(KnownFact("size", (1 << k,), self.vector(bound)))
        vectors = [*map(self.vector, reader.gaps), *(fact.vector for fact in self.givens)]
        self.constants = {key: None for x in vectors for key in x if _is_constant(key)}

    def _labels(self, term: Any) -> set[str]:
        match term:
            case (((("H", labels), 1),), ()):
                return {x for label in labels for x in self.reader.parts.get(label, [label])}
        return set()

    def vector(self, form: Poly) -> dict[Hashable, Any]:
        vector: dict[Hashable, Any] = defaultdict(Fraction)
        for term, coefficient in form.terms.items():
            labels = self._labels(term)
            mask = sum(1 << k for k, group in enumerate(self.variables) if group[0] in labels)
            vector[mask or term] += coefficient
        return {key: x for key, x in vector.items() if x}

    def known(self, copies: Copies) -> list[KnownFact]:
        count = copies[-1].end if copies else len(self.variables)
        known = [*facts.elemental(count, self.reader.is_quantum), *self.givens]
        names = self.names(copies)
        for copy in copies:
            new = ",".join(x for k in members(copy.new) for x in names[k])
            known += facts.of_copy(copy, f"independence of {new}")
        return known + [KnownFact("", (), {key: 1}) for key in self.constants]

    def names(self, copies: Copies) -> list[list[str]]:
        names, taken = [*self.variables], {*self.reader.size_of}
        for k in (k for copy in copies for k in members(copy.of)):
            names.append([])
            for name in names[k]:
                while name in taken:
                    name += "'"
                names[-1].append(name)
                taken.add(name)
        return names

    def proof(self) -> Step:
        for copies in self._promising():
            sums = [self._sum(gap, copies) for gap in self.reader.gaps]
            if None not in sums:
                names = self.names(copies)
                roles = [
                    {"as": c.new, "of": c.of, "over": c.over, "apart": c.apart} for c in copies
                ]
                listed = [{key: _named(x, names) for key, x in each.items()} for each in roles]
                return {"copies": listed, "sums": sums}
        if monotonic() > self.deadline:
            raise NoProof("the time ran out")
        if self.reader.is_quantum:
            raise NoProof("it does not follow from strong subadditivity and weak monotonicity")
        tried = ", even with the copies of variables that were tried" * self._may_copy
        raise NoProof(f"it does not follow from Shannon's inequalities{tried}")

    @property
    def _may_copy(self) -> bool:
        return not self.reader.is_quantum and 4 <= len(self.variables) < MOST_WITH_COPIES

    def _promising(self) -> Iterator[Copies]:
        """No copies, and then any that leave no shortfall. Those that leave least grow first."""
        yield ()
        if not self._may_copy:
            return
        queue: list[tuple[float, int, Copies]] = [(self._shortfall(()), 0, ())]
        effort = 0
        while queue:
            before, _, earlier = heappop(queue)
            count = earlier[-1].end if earlier else len(self.variables)
            for copy in facts.possible_copies(count, min(MOST_WITH_COPIES, count + 2)):
                effort += len(facts.elemental(copy.end, False))
                if effort > COPY_EFFORT or monotonic() > self.deadline:
                    return
                if (shortfall := self._shortfall(copies := (*earlier, copy))) < 1e-7:
                    yield copies
                elif shortfall < before - 1e-7:
                    # A variable more is three times the work, and should do that much better.
                    heappush(queue, (shortfall, copy.end, copies))

    def _shortfall(self, copies: Copies) -> float:
        """How much of the entropy of everything would have to be added to the gaps."""
        from conjsearch.provers.entropy.programs import LinearProgram

        everything = dict.fromkeys([(1 << len(self.variables)) - 1, *self.constants], -1)
        columns = [*(fact.vector for fact in self.known(copies)), everything]
        costs = [0] * (len(columns) - 1) + [1]
        programs = (LinearProgram(columns, self.vector(gap), costs) for gap in self.reader.gaps)
        return sum(program.least_cost(self.deadline) for program in programs)

    def _sum(self, gap: Poly, copies: Copies) -> list[Step] | None:
        from conjsearch.provers.entropy.programs import LinearProgram

        known, names = self.known(copies), self.names(copies)
        columns = [fact.vector for fact in known]
        weights = LinearProgram(columns, self.vector(gap), [1] * len(known)).weights(self.deadline)
        if weights is None:
            return None
        terms: list[Step] = []
        for fact, weight in facts.chained([(known[k], x) for k, x in sorted(weights.items())]):
            sets = {"sets": [_named(x, names) for x in fact.sets]} if fact.sets else {}
            terms += [{"weight": str(weight), "by": fact.by, **sets}] if fact.by else []
            if fact.by in self.reader.givens:
                gap -= self.reader.givens[fact.by] * weight
        for whole in self.reader.parts:
            if weight := gap.terms.get(*H([whole]).terms):
                by = f"all {whole}" if weight > 0 else f"parts of {whole}"
                terms.append({"weight": str(abs(weight)), "by": by})
        return terms


def is_renaming(given: str) -> bool:
    """Whether it only says that a variable has the entropy of all its parts."""
    return given.startswith(("parts of ", "all "))


def _is_constant(key: Any) -> bool:
    return not isinstance(key, int) and all(kind != "H" for (kind, _), _ in key[0])


def _named(variables: int | Sequence[int], names: list[list[str]]) -> list[str]:
    places = members(variables) if isinstance(variables, int) else variables
    return [name for k in places for name in names[k]]
