"""The kind `box`: a small box that is proved to hold a counterexample, which may be irrational."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Context
from fractions import Fraction
from itertools import product
from typing import Any, Self

import numpy as np
from flint import fmpq

from proofs_check.certificates import parts
from proofs_check.certificates.point import MAX_WITNESS_ENTRIES, Certificate
from proofs_check.errors import BadInput
from proofs_check.exact import Decision, Exact
from proofs_check.exact.values import Value
from proofs_check.graph import Condition, Facts, Junction, Node, Op, Program, Relation, sides
from proofs_check.language import Statement
from proofs_check.language.zeros import tightened, zeros

MAX_DIRECTIONS = 500
_MOST_PEELED = 200_000  # sides times nodes, which bounds the work of `_peeled`
_WRITTEN = Context(prec=60)
_SHOWN = Context(prec=12, rounding=ROUND_DOWN)  # digits of an entry that is not exact


@dataclass(frozen=True)
class BoxCertificate(Certificate):
    """Its `point` is the box's centre, which is no counterexample itself."""

    directions: tuple[Mapping[str, Exact], ...]
    radius: Fraction

    KEYS = (*Certificate.KEYS, "box")

    @classmethod
    def read(cls, statement: Statement, *objects: Mapping) -> Self:
        centre, box = Certificate.read(statement, *objects[:2]), objects[2]
        if box.keys() != {"radius", "directions"}:
            raise BadInput(
                f"box must have the keys radius and directions, not {parts.show([*box])}"
            )
        read, given = parts.ArrayReader().array, box["directions"]
        radius = read("box.radius", box["radius"], ())
        if radius.im is not None or radius.re <= 0:
            raise BadInput(f"box.radius must be above 0, not {parts.show(box['radius'])}")
        if not isinstance(given, list) or not 1 <= len(given) <= MAX_DIRECTIONS:
            rule = f"box.directions must be a list of 1 to {MAX_DIRECTIONS} objects"
            raise BadInput(f"{rule}, not {parts.show(given)}")
        shapes, entries = {name: x.shape for name, x in centre.point.items()}, 0
        for k, direction in enumerate(given):
            if not (isinstance(direction, Mapping) and direction and direction.keys() <= {*shapes}):
                rule = (
                    f"box.directions[{k}] must give some of the variables {parts.show([*shapes])}"
                )
                raise BadInput(f"{rule}, not {parts.show(direction)}")
            entries += sum(centre.point[name].re.size for name in direction)
        if entries > MAX_WITNESS_ENTRIES:
            raise BadInput(f"directions have at most {MAX_WITNESS_ENTRIES} entries, not {entries}")
        directions = tuple(
            {name: read(f"box.directions[{k}].{name}", x, shapes[name]) for name, x in d.items()}
            for k, d in enumerate(given)
        )
        return cls(statement, centre.cell, centre.point, directions, radius.re.item())

    @property
    def document(self) -> dict[str, Any]:
        directions = [{n: parts.write_array(x) for n, x in d.items()} for d in self.directions]
        box = {"radius": _written(self.radius), "directions": directions}
        centre = {name: parts.write_array(x, _written) for name, x in self.point.items()}
        return super().document | {"format": 2, "kind": "box", "witness": centre, "box": box}

    def decide_in(self, program: Program, max_bits: int, **options: Any) -> Decision:
        from proofs_check.exact.boxes import RootBox, decide_box

        centre, *directions = (
            {name: Value.of(x) for name, x in each.items()}
            for each in (self.point, *self.directions)
        )
        box = RootBox(centre, directions, fmpq(self.radius.numerator, self.radius.denominator))
        conditions = (*map(tightened, program.assumptions), program.claim)
        if len(sides(conditions)) * len(program.nodes) <= _MOST_PEELED:
            *assumptions, claim = map(_peeled, conditions)
            program = replace(program, assumptions=tuple(assumptions), claim=claim)
        return decide_box(program, box, max_bits, max_steps=options.get("max_steps"))

    def shown(self, name: str) -> Exact:
        """A variable's centre, with an `Approximate` for each entry that is not exact."""
        centre, own = self.point[name], [d[name] for d in self.directions if name in d]
        shown = []
        for part in ("re", "im"):
            entries, moves = getattr(centre, part), np.zeros(centre.shape, bool)
            for direction in (getattr(d, part) for d in own):
                moves |= direction is not None and direction != 0
            if entries is not None or moves.any():
                marked = np.frompyfunc(lambda x, moves: Approximate(x) if moves else x, 2, 1)
                shown.append(marked(0 if entries is None else entries, moves))
        return Exact(*shown)

    @property
    def remark(self) -> str:
        count = len(self.directions)
        radius = Context(prec=2).divide(self.radius.numerator, self.radius.denominator).normalize()
        return (
            "Entries with ... are approximate, and any others are exact.\n"
            f"They are at the centre of a box of radius {radius:g}, "
            f"with {count} unknown{'s' * (count > 1)}."
        )

    def sections(self) -> Iterator[tuple[str, str]]:
        shown = {name: self.shown(name) for name in self.point}
        *others, (_, text) = Certificate(self.statement, self.cell, shown).sections()
        yield from [*others, ("Witness, in a box", f"{text}\n{self.remark}")]


def _peeled(condition: Condition) -> Condition:
    """The same condition, with `x == 0` for `x ** 2 == 0`, which has no slope at its root."""
    if isinstance(condition, Junction):
        return replace(condition, parts=tuple(map(_peeled, condition.parts)))
    is_equal, pair = condition.relation is Relation.EQUAL, (condition.larger, condition.smaller)
    # A number that is never negative is above 0 wherever it is not 0.
    is_sign = condition.smaller.literal == 0 and pair[0].facts.nonnegative and not pair[0].shape
    relation = Relation.UNEQUAL if is_sign and condition.strict else condition.relation
    if not (is_equal or relation is Relation.UNEQUAL):
        return condition
    if len(found := zeros(condition)) == 1 and (found[0] in pair or found[0].args == pair):
        return condition
    real, pieces = Facts(real=True), []
    like = replace(condition, relation=relation, written_shape=None)
    nought = Node(Op.CONSTANT, (), (), (), real, Fraction(0))
    for x, op in product(found, (Op.REAL, Op.IMAG)):
        left, right = (
            Node(f, (y,), (), x.shape, real) for f, y in ((op, x), (Op.BROADCAST, nought))
        )
        pieces.append(replace(like, smaller=left, larger=right))
    return Junction(is_equal, tuple(pieces), condition.source)


def _written(x: Fraction) -> str:
    """Exactly, and as a decimal if it has a long one."""
    decimal = _WRITTEN.divide(x.numerator, x.denominator)
    return f"{decimal:g}" if x.denominator > 1000 and decimal == x else str(x)


class Approximate(Fraction):
    """The centre of an entry that moves in the box. It prints as a decimal and an ellipsis."""

    def __str__(self) -> str:
        near = _SHOWN.divide(self.numerator, self.denominator)
        digits, mark, exponent = f"{near:g}".partition("e")
        return f"{digits}{'' if '.' in digits else '.0'}...{mark}{exponent}"

    def __bool__(self) -> bool:
        return True  # it is not known to be 0
