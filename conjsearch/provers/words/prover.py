"""Finding Hermitian squares that add up to the gap."""

from itertools import combinations_with_replacement
from time import monotonic
from typing import Any

from flint import fmpq

from conjsearch.provers import NoProof
from conjsearch.provers.readings import kinds_of_scalars, readings
from conjsearch.provers.semidefinite.problem import GramBlock, Square
from conjsearch.provers.words.bases import Planner, SquareFamily, count_of_scalars, variables_of
from conjsearch.provers.words.samples import is_seen_negative
from proofs_check.proofs.sizes import Poly
from proofs_check.proofs.steps import Claim, Inapplicable, Step
from proofs_check.proofs.words import WordReader

MOST_ENTRIES_TO_THIN = 400
MOST_THINNINGS = 12


def prove(claim: Claim, deadline: float) -> Step:
    if not any(domain.member_shape for domain in claim.program.domains.values()):
        raise Inapplicable("no variable is a matrix or a vector")
    failure = NoProof("the time ran out")
    for sizes, reader in readings(WordReader, claim, "words in matrices", _sizes_matter):
        try:
            sums = [_blocks(reader, gap, deadline) for gap in reader.gaps]
            return {"method": "words", "sizes": sizes, "sums": sums}
        except NoProof as error:
            failure = error
    raise failure


def _sizes_matter(reader: WordReader) -> bool:
    """Whether the gap can have the trace of an identity in its proof, which is its size."""
    assumed = [G for name, G in reader.givens.items() if name.startswith("assumption")]
    forms = [*reader.gaps, *assumed]
    has_constant = any(not letters for G in forms for letters in map(variables_of, _terms(G)))
    return (
        has_constant or count_of_scalars(reader.gaps[0]) > 1 or "size" in kinds_of_scalars(*forms)
    )


def _terms(form: Poly) -> list[Poly]:
    return [Poly({term: 1}) for term in form.terms]


def _blocks(reader: WordReader, gap: Poly, deadline: float) -> list[Step]:
    if not gap.terms:
        return []
    if gap.shape[0] != gap.shape[1] or not variables_of(gap, *reader.givens.values()):
        raise NoProof("its two sides are different polynomials")
    if reader.adjoint(gap) != gap:
        raise NoProof("the gap is not its own adjoint at every size")
    planner = Planner(reader, gap)
    has_multipliers = any(name != "1" and not any(G.shape) for name, G in planner.givens.items())
    stages = [(0, 0), *[(0, 1)] * has_multipliers, *[(2, 0)] * planner.may_cancel]
    target = {term: _exact(c) for term, c in gap.terms.items()}
    for stage in stages:
        if stage in stages[1:2] and is_seen_negative(reader, gap):  # later stages cost far more
            raise NoProof("it fails at random matrices, given only what this method knows of them")
        families = planner.families(*stage)
        blocks = [_gram(reader, family, deadline) for family in families]
        if found := _solved(dict(enumerate(blocks)), target, deadline):
            found = _thinned(blocks, found, target, deadline)
            return [_written(families[k], squares) for k, squares in found.items()]
    if monotonic() > deadline:
        raise NoProof("the time ran out")
    raise NoProof("no sum of Hermitian squares of its degree was found, which would fit every size")


def _exact(number: Any) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def _gram(reader: WordReader, family: SquareFamily, deadline: float) -> GramBlock:
    entries: dict[tuple[int, int], Any] = {}
    for (i, u), (j, v) in combinations_with_replacement(enumerate(family.basis), 2):
        if monotonic() > deadline:
            raise NoProof("the time ran out")
        twice = reader.pairing(family.factors, u, v) + reader.pairing(family.factors, v, u)
        entries[i, j] = {term: _exact(c) / 2 for term, c in twice.terms.items()}
    return GramBlock(len(family.basis), entries)


def _solved(blocks: dict[int, GramBlock], target: Any, deadline: float) -> dict[int, list[Square]]:
    """The squares of each block that has any."""
    reached = {
        key for block in blocks.values() for entry in block.entries.values() for key in entry
    }
    if not reached >= target.keys():
        return {}
    from conjsearch.provers.semidefinite.solver import solve

    found = solve([*blocks.values()], target, deadline)
    return (
        {k: squares for k, squares in zip(blocks, found, strict=True) if squares} if found else {}
    )


def _thinned(
    blocks: list[GramBlock], found: dict[int, list[Square]], target: Any, deadline: float
) -> dict[int, list[Square]]:
    """With fewer blocks, for the reader's sake: the solver uses all that it can."""
    if sum(blocks[k].size ** 2 for k in found) > MOST_ENTRIES_TO_THIN:
        return found
    for spared in [*found][::-1][:MOST_THINNINGS]:
        if spared in found and len(found) > 1:
            found = _solved({k: blocks[k] for k in found if k != spared}, target, deadline) or found
    return found


def _written(family: SquareFamily, squares: list[Square]) -> Step:
    used = [i for i in range(len(family.basis)) if any(square.vector[i] for square in squares)]
    return {
        "factors": family.factors,
        "basis": [family.basis[i] for i in used],
        "squares": [
            {"weight": str(weight), "vector": [str(vector[i]) for i in used]}
            for weight, vector in squares
        ],
    }
