"""A statement: a claim about a space, which is variables, assumptions and a grid.

Written out in one cell of the grid, a space is a region, and a statement a program.
"""

import copy
import math
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self, cast

from proofs_check.errors import BadInput
from proofs_check.graph import Node, Op, Program, Region, ancestors, sides
from proofs_check.language.builder import load
from proofs_check.language.claims import conjuncts, read_condition
from proofs_check.language.grid import Assignment, Cell, enter, expand, one_value
from proofs_check.language.limits import MAX_TOTAL_ENTRIES, StepAllowance
from proofs_check.language.messages import StatementError, printable, quoted
from proofs_check.language.outline import Outline, is_joint, normalise
from proofs_check.language.reader import Reader, Scope
from proofs_check.language.sets import bind, make_domain, variable

OPTIMUM = re.compile(r"\b(supremum|infimum)\b")
NOTHING_TO_SEARCH = "nothing is left to search. Declare an unused variable, such as `u=binary()`."


def _write_out(outline: Outline, row: Assignment, reader: Reader) -> Region:
    enter(reader, row)
    g = reader.g
    domains, bindings, systems = {}, {}, []
    names: Scope = {}
    with reader.within([*outline.claims, *outline.variables.values()][0]):
        # The value's nodes come from the grid's own graph. Were they merged with this one's
        # constants, a cell with q = 2 would differ in shape from its neighbours.
        for name, (_text, _number, value) in row.items():
            g.source = name
            reader.names[name] = g.make(Op.PARAMETER, (value,), (), (name,), value.value)
    for name, expression in outline.variables.items():
        with reader.within(expression):
            args, options = reader.arguments(expression.tree, {})
            g.source, kind = name, expression.tree.func.id
            if is_joint(expression):
                system, parts = load("joint:declare")(g, name, kind, args, options)
                domains[name], bindings[name] = system.domain, system.node
                systems.append(system)
                names |= parts
                continue
            domains[name] = make_domain(g, kind, args, options)
            value = names[name] = bind(g, name, domains[name])
            bindings[name] = value if isinstance(value, Node) else variable(g, name, domains[name])
    reader.names |= names
    claims = [read_condition(reader, claim) for claim in outline.claims]
    assumptions = conjuncts(read_condition(reader, each) for each in outline.assume)
    for system in systems if assumptions else ():
        with reader.within(outline.assume[0]):
            rewrite = load("independence:rewritten")
            assumptions = conjuncts(rewrite(g, system, each) for each in assumptions)
    if g.has_unordered:  # before any node is hidden within another
        load("unordered:check")(reader, outline.origin, claims, assumptions)
    if reader.optima:
        reader.optima.settle(claims, assumptions, domains, bindings)
    if not domains:
        raise StatementError(outline.origin, NOTHING_TO_SEARCH, reader.context)
    bounds = [bound for domain in domains.values() for bound in domain.bounds or ()]
    nodes = ancestors([*bindings.values(), *sides([*claims, *assumptions]), *bounds, *g.partial])
    if (entries := sum(math.prod(node.shape) for node in nodes)) > MAX_TOTAL_ENTRIES:
        rule = f"a statement has at most {MAX_TOTAL_ENTRIES:,} entries in all its subexpressions"
        raise StatementError(outline.origin, f"{rule}, and this has {entries:,}.", reader.context)
    reading = tuple(reader.notes), tuple(g.required), g.budget.limit - g.budget.left, g.is_batched
    return (Program if claims else Region)(domains, bindings, assumptions, nodes, *reading, *claims)


class Space:
    """The points that a question is about, from the keys of a statement less its claim.

    It is immutable. Its form and syntax are checked when it is made. Its names and grid are
    checked when `cells` is first read, so that a caller may yet supply a missing parameter.
    """

    reader_class = Reader
    stored_format: int | None = None  # of the certificate that it was read from

    def __init__(self, mapping: Mapping[str, Any], origin: str = "statement") -> None:
        self.origin = origin = printable(origin)
        self._mapping = normalise(mapping, origin)
        if isinstance(self, Statement) and "claim" not in self._mapping:
            raise StatementError(origin, "there is no claim.")
        if not isinstance(self, Statement) and "claim" in self._mapping:
            raise StatementError(origin, "a space has no claim. Leave the key out.")
        may_have_inner = OPTIMUM.search(self._mapping.get("claim", ""))
        if not (self._mapping.setdefault("variables", {}) or may_have_inner):
            raise StatementError(origin, "there are no variables.")
        self.outline = Outline(self._mapping, origin)
        self.title: str = self._mapping.get("title", "")
        self.source: str = self._mapping.get("source", "")
        self._regions: dict[Cell, Region] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._mapping, self.origin), {"stored_format": self.stored_format}

    @property
    def mapping(self) -> dict[str, Any]:
        """The statement as JSON stores it, exactly."""
        return copy.deepcopy(self._mapping)

    @cached_property
    def _rows(self) -> dict[Cell, Assignment]:
        return expand(self.outline)

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        return tuple(self._rows)

    def without_programs(self) -> Self:
        """A copy that shares the expanded grid. What it writes out is freed along with it."""
        other, cells = object.__new__(type(self)), self.cells
        vars(other).update(vars(self), cells=cells, _regions={})
        return other

    def region(self, cell: Cell) -> Region:
        if known := self._regions.get(cell):
            return known
        fresh = self.read(cell, self.reader_class(self.outline.definitions, self.allowance()))
        # Threads that race here all get the first one's nodes.
        return self._regions.setdefault(cell, fresh)

    def allowance(self) -> StepAllowance:
        """What one cell may spend."""
        # Arrays can hide an identity between the terms of a sum, so format 1 writes them all out.
        return StepAllowance(len(self.cells), batches=self.stored_format != 1)

    def read(self, cell: Cell, reader: Reader) -> Region:
        """Write a cell out with an unused reader of this statement's definitions."""
        return _write_out(self.outline, self._row(cell, self.origin), reader)

    def _row(self, cell: Cell, place: str) -> Assignment:
        if (row := self._rows.get(cell)) is None:
            raise BadInput(f"{place}: {quoted(cell.label)} is not a cell of the grid.")
        return row

    def find_cell(self, parameters: Mapping[str, Any]) -> Cell:
        """The cell with these values, however they are written."""
        place = f"{self.origin}: parameters"
        names = list(self.cells[0].parameters)
        if set(parameters) != set(names):
            wanted, given = (quoted(", ".join(x)) if x else "none" for x in (names, parameters))
            raise BadInput(f"{place}: the grid's parameters are {wanted}, and these are {given}.")
        reader = Reader({}, StepAllowance())
        texts = {k: one_value(parameters[k], f"{place}: {k}", reader).text for k in names}
        return Cell.of(self._row(Cell(texts, {}), place))


class Statement(Space):
    """A space, and a claim about each of its points."""

    @property
    def claim(self) -> str:
        return self._mapping["claim"]

    def program(self, cell: Cell) -> Program:
        return cast(Program, self.region(cell))
