"""What follows from an identity. Each of its terms is 0, which is absurd or narrows the search."""

from collections.abc import Sequence
from math import prod

from flint import fmpq_mpoly

from conjsearch.provers.polynomial.identities import SquaresIdentity, SquaresTerm
from conjsearch.provers.polynomial.linear import inner_points
from conjsearch.provers.polynomial.notation import Lettering, Rule
from proofs_check.proofs.signs import ZERO, Knowledge, Sign

_LONGEST_FACTORED = 24  # terms


def conclude(
    identity: SquaresIdentity,
    equations: Sequence[fmpq_mpoly],
    knowledge: Knowledge,
    notation: Lettering,
) -> tuple[Rule, list[Sign]]:
    """The rule, and the equations that it leaves to refute, which are none if it is absurd."""
    write, signs = notation.write, knowledge.signs
    ring = identity.terms[0].squares[0][1].context()
    used = [pair for pair in zip(equations, identity.multipliers, strict=True) if pair[1] != 0]

    def images(p: fmpq_mpoly) -> list[fmpq_mpoly]:
        places = ([moves.get(k, k) for k in range(ring.nvars())] for moves in identity.renamings)
        return [p.compose(*map(ring.gen, each)) for each in places]

    def rule(vanishing: Sequence[tuple[int, int]]) -> Rule:
        """With these squares, by their places, set apart in terms that are said to vanish."""
        terms = []
        for k, (factors, squares) in enumerate(identity.terms):
            for mark in {"vanishes": True}, {}:
                own = [x for j, x in enumerate(squares) if ((k, j) in vanishing) == bool(mark)]
                written = [[str(weight), write(root)] for weight, root in own]
                terms += [{"factors": [*map(write, factors)], "squares": written} | mark] * bool(
                    own
                )
        result: Rule = {"rule": "squares", "terms": terms}
        if used:
            result["multiples"] = [[write(p), write(multiplier)] for p, multiplier in used]
        if len(identity.renamings) > 1:
            result["sum_over"] = [*map(notation.renaming, identity.renamings)]
        return result

    factors = {str(p): p for term in identity.terms for p in term.factors}
    weak = {text: p for text, p in factors.items() if 0 in signs(p)}

    def zero(term: SquaresTerm, root: fmpq_mpoly) -> fmpq_mpoly:
        return prod(p for p in term.factors if str(p) in weak) * root

    zeros = {
        (k, j): zero(term, root)
        for k, term in enumerate(identity.terms)
        for j, (_, root) in enumerate(term.squares)
    }
    simplest = sorted(zeros, key=lambda place: (zeros[place].total_degree(), len(zeros[place])))
    for place in simplest:
        if len(zeros[place]) <= _LONGEST_FACTORED and 0 not in signs(zeros[place]):
            return rule([place]), []
    closed = [q for p in weak.values() for q in images(p)]
    for point in inner_points(closed, [p for p, _ in used], ring):
        for place in simplest:
            if zeros[place](*point) != 0:
                named = zip(notation.names, point, strict=False)
                return rule([place]) | {"point": {name: str(x) for name, x in named if x}}, []
    most = zeros[simplest[0]].total_degree() + 1
    chosen = [place for place in simplest if zeros[place].total_degree() <= most]
    return rule(chosen), [Sign(q, ZERO) for place in chosen for q in images(zeros[place])]
