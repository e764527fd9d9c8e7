"""A statement's expressions, parsed, with the names that each one uses."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from proofs_check.domains import SETS
from proofs_check.errors import BadInput
from proofs_check.language.functions import CONSTANTS, FUNCTIONS
from proofs_check.language.messages import Cause, printable, quoted
from proofs_check.language.reader import Definition
from proofs_check.language.syntax import Expression, identifier

_HEAD = re.compile(r"([^()]*)\(([^()]*)\)\s*")


class Outline:
    """Everything about a statement that is the same in every cell."""

    def __init__(self, mapping: Mapping[str, Any], origin: str) -> None:
        self.origin = origin
        self.tables: dict[str, str] = {}  # where each of the user's names is declared
        claim = mapping.get("claim")  # a space has none
        self.claims = [] if claim is None else [Expression(claim, f"{origin}: claim")]
        self.assume, self.where = (
            [Expression(text, f"{origin}: {key}") for text in mapping.get(key, ())]
            for key in ("assume", "where")
        )
        self.variables: dict[str, Expression] = {}
        for key, text in mapping["variables"].items():
            domain = _domain(Expression(text, self.place("variables", key)))
            self.variables |= {self._declare(name, "variables"): domain for name in key.split(",")}
        definitions = (self._definition(*entry) for entry in mapping.get("define", {}).items())
        self.definitions = {definition.name: definition for definition in definitions}
        self.grid = {
            self._declare(key, "grid"): [Expression(str(x), self.place("grid", key)) for x in row]
            for key, row in mapping.get("grid", {}).items()
        }

    def place(self, table: str, key: str) -> str:
        return f"{self.origin}: [{table}] {printable(key[:60])}"

    def _declare(self, text: str, table: str) -> str:
        place = self.place(table, text.strip())
        name = identifier(text, place)
        if name in self.tables:
            raise BadInput(f"{place}: this name is already in [{self.tables[name]}]. Rename one.")
        self.tables[name] = table
        return name

    def _definition(self, key: str, text: str) -> Definition:
        place = self.place("define", key)
        if not (head := _HEAD.fullmatch(key)):
            return Definition(self._declare(key, "define"), None, Expression(text, place))
        listed = head[2].strip().removesuffix(",")
        arguments = tuple(identifier(name, place) for name in listed.split(",")) if listed else ()
        if len(set(arguments)) < len(arguments):
            raise BadInput(f"{place}: an argument's name is repeated.")
        return Definition(self._declare(head[1], "define"), arguments, Expression(text, place))

    def uses(self) -> Iterator[tuple[str | None, Expression, ast.Name]]:
        """Each use of a name, with the name of the declaration that holds it."""
        for expression in (*self.claims, *self.assume, *self.where):
            yield from ((None, expression, use) for use in expression.free_names())
        for expression in dict.fromkeys(self.variables.values()):
            # The first name is the domain's.
            yield from ((None, expression, use) for use in [*expression.free_names()][1:])
        for name, definition in self.definitions.items():
            local = frozenset(definition.arguments or ())
            body = definition.body
            yield from ((name, body, use) for use in body.free_names() if use.id not in local)
        for name, values in self.grid.items():
            yield from ((name, value, use) for value in values for use in value.free_names())

    def undeclared(self) -> set[str]:
        """Names that are used, and that neither the statement nor the language defines."""
        return {use.id for _, _, use in self.uses() if not self._is_known(use.id)}

    def _is_known(self, name: str) -> bool:
        return name in self.tables or name in FUNCTIONS or name in CONSTANTS

    def check_names(self) -> list[str]:
        """Check every use of a name. Returns the parameters, each after those it depends on."""
        needs: dict[str, dict[str, None]] = {name: {} for name in self.tables}
        uses = list(self.uses())
        for owner, expression, use in uses:
            if not self._is_known(use.id):
                raise expression.error(use, f"unknown name {quoted(use.id)}.", Cause.NAME)
            if owner and use.id in needs:
                needs[owner][use.id] = None
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise BadInput(
                f"{self.place(self.tables[cycle[0]], cycle[0])}: this is defined in terms of "
                f"itself: {quoted(' -> '.join(cycle))}. Give one of them another name."
            ) from None
        varying = set(self.variables)
        for name in order:
            if not varying.isdisjoint(needs[name]):
                varying.add(name)
        fixed = {*self.where, *self.variables.values()}
        for owner, expression, use in uses:
            if use.id in varying and (owner in self.grid or expression in fixed):
                rule = "domains, the grid and `where` cannot depend on a variable."
                raise expression.error(use, f"{rule} Put a condition on variables in `assume`.")
        return _in_grid_order(self.grid, needs)


def _in_grid_order(grid: Iterable[str], needs: Mapping[str, Iterable[str]]) -> list[str]:
    done: dict[str, None] = {}
    pending = [(name, False) for name in reversed([*grid])]
    while pending:
        name, ready = pending.pop()
        if ready:
            done[name] = None
        elif name not in done:
            pending += [(name, True), *((need, False) for need in needs[name])]
    return [name for name in done if name in grid]


def _domain(expression: Expression) -> Expression:
    match expression.tree:
        case ast.Call(ast.Name(name)) if name in SETS:
            return expression
    rule = "this must be a domain, such as `psd(n)`."
    raise expression.error(expression.tree, rule, Cause.DOMAIN)
