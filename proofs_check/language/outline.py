"""A statement's keys and tables: their stored form, and their parsed expressions and names."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from proofs_check.domains import SETS
from proofs_check.errors import BadInput
from proofs_check.graph import ancestors
from proofs_check.language import limits
from proofs_check.language.functions import CONSTANTS, FUNCTIONS
from proofs_check.language.limits import MAX_CELLS, MAX_NUMBER_BITS, MAX_STATEMENT_CHARACTERS
from proofs_check.language.messages import Cause, StatementError, printable, quoted
from proofs_check.language.reader import Definition
from proofs_check.language.syntax import Expression, identifier

TEXTS = ("title", "source", "claim")
LISTS = ("assume", "where")
TABLES = ("variables", "define", "grid", "search")
KEYS = (*TEXTS, *LISTS, *TABLES)
JOINT = ("random", "quantum")  # domains whose key names the parts of one variable
_WITHOUT_MEANING = ("title", "source", "search")
_HEAD = re.compile(r"([^()]*)\(([^()]*)\)\s*")


def meaning(mapping: Mapping[str, Any]) -> dict[str, str]:
    """What a statement says, key by key. As text, since the order of a table numbers the cells."""
    keys = [key for key in (*KEYS, *mapping) if key not in _WITHOUT_MEANING]
    return {key: json.dumps(mapping.get(key) or None) for key in keys}


def normalise(mapping: object, origin: str) -> dict[str, Any]:
    """A checked copy of a JSON value, in the one form that JSON stores without loss."""
    if not isinstance(mapping, Mapping):
        raise wrong(origin, "a statement is a table with `claim` and `variables`", mapping)
    result: dict[str, Any] = {}
    for key, value in mapping.items():
        place = f"{origin}: {key}"
        if key in TEXTS:
            result[key] = _text(value, place)
        elif key in LISTS:
            result[key] = [_text(item, place) for item in listed(value, place)]
        elif key in TABLES:
            result[key] = _table(key, value, origin)
        else:
            rule = f"{quoted(key)} is not a key of a statement."
            raise StatementError(origin, rule, "", Cause.KEY, (key,))
    size = len(str([value for key, value in result.items() if key not in ("title", "source")]))
    limits.check_limit(size, MAX_STATEMENT_CHARACTERS, "a statement", "characters", origin)
    return result


def wrong(place: str, rule: str, value: object) -> BadInput:
    shown = "a table" if isinstance(value, Mapping) else "a list"
    if isinstance(value, int) and value.bit_length() > MAX_NUMBER_BITS:
        shown = f"a number of over {MAX_NUMBER_BITS:,} bits"
    elif not isinstance(value, Mapping | list):
        shown = quoted(value)
    return BadInput(f"{place}: {rule}, and this is {shown}.")


def _text(value: object, place: str) -> str:
    if not isinstance(value, str):
        raise wrong(place, "this must be text in quotes", value)
    return str(value)


def listed(value: Any, place: str) -> list[Any]:
    """The items of a list, or a lone value."""
    items = list(value) if isinstance(value, list | tuple) else [value]
    if len(items) > MAX_CELLS:
        raise BadInput(f"{place}: a list has at most {MAX_CELLS:,} values, and this has more.")
    return items


def _table(name: str, table: object, origin: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise wrong(f"{origin}: {name}", f"this must be a table, headed [{name}]", table)
    result: dict[str, Any] = {}
    for key, value in table.items():
        place = f"{origin}: [{name}] {quoted(key)[1:-1]}"
        if not isinstance(key, str):
            raise wrong(place, "a key must be text", key)
        if key in TEXTS or key in LISTS:
            rule = f"`{key}` belongs at the top of the statement."
            raise StatementError(place, rule, "", Cause.MISPLACED_KEY, (key, name))
        if name == "variables":
            result[key] = _text(value, place)
        elif name == "define":
            result[key] = str(number(value, place))
        elif name == "grid":
            result[key] = [number(item, place) for item in listed(value, place)]
        else:  # kept, and never read
            result[key] = json.loads(json.dumps(value, default=float), parse_constant=str)
    return result


def number(value: Any, place: str) -> int | float | str:
    """A number or an expression. It is a float only if that float prints as the same decimal."""
    if isinstance(value, str):
        return str(value)
    if type(value) is int:
        if value.bit_length() > MAX_NUMBER_BITS:
            raise wrong(place, "numbers are limited in size", value)
        return value
    if not isinstance(value, float | Decimal):
        raise wrong(place, "a value must be a number, or an expression in quotes", value)
    decimal = Decimal(str(value))
    if decimal.is_nan():
        raise wrong(place, "a value must be a number", "nan")
    if decimal.is_infinite():
        return "inf" if decimal > 0 else "-inf"
    return float(decimal) if Decimal(repr(float(decimal))) == decimal else str(decimal)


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
            names = [self._declare(name, "variables") for name in key.split(",")]
            self.variables |= dict.fromkeys(
                [",".join(names)] if is_joint(domain) else names, domain
            )
        # With no parts to take, these are not offered: H and I are common names for matrices.
        absent = () if any(map(is_joint, self.variables.values())) else ("H", "I", "joint")
        self.builtins = {*FUNCTIONS, *CONSTANTS}.difference(absent)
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

    def check_names(self) -> list[str]:
        """Check every use of a name. Returns the parameters, each after those it depends on."""
        needs: dict[str, dict[str, None]] = {name: {} for name in self.tables}
        users: dict[str, list[str]] = {name: [] for name in self.tables}
        uses, known = list(self.uses()), {*self.tables, *self.builtins}
        for owner, expression, use in uses:
            if use.id not in known:
                raise expression.error(use, f"unknown name {quoted(use.id)}.", Cause.NAME)
            if owner and use.id in needs:
                needs[owner][use.id] = None
                users[use.id].append(owner)
        # Kosaraju's algorithm: in this order, a name's unseen users are those that it leads to.
        seen: set[str] = set()
        for name in reversed(_reached(needs, needs, set())):
            if len(cycle := _reached([name], users, seen)) > 1 or (cycle and name in needs[name]):
                self._mark(cycle)
        variables = [name for name, table in self.tables.items() if table == "variables"]
        varying = {*_reached(variables, users, set())}
        fixed = {*self.where, *self.variables.values()}
        for owner, expression, use in uses:
            if use.id in varying and (owner in self.grid or expression in fixed):
                rule = "domains, the grid and `where` cannot depend on a variable."
                raise expression.error(use, f"{rule} Put a condition on variables in `assume`.")
        in_order = _reached(self.grid, {name: [*needs[name]][::-1] for name in needs}, set())
        return [name for name in in_order if name in self.grid]

    def _mark(self, cycle: tuple[str, ...]) -> None:
        """Take names that lead to each other for a recursion, if they are all functions."""
        for name in reversed(cycle):
            if name not in self.definitions or self.definitions[name].arguments is None:
                others = quoted(", ".join(other for other in cycle if other != name))
                way = f", by way of {others}" if cycle[1:] else ""
                rule = f"this is defined in terms of itself{way}."
                raise StatementError(self.place(self.tables[name], name), rule)
            self.definitions[name] = replace(self.definitions[name], cycle=cycle[0])


def _reached(roots: Iterable[str], edges: Mapping[str, Any], seen: set[str]) -> tuple[str, ...]:
    """The unseen names that the roots lead to. Cycles apart, each follows those it leads to."""

    def unseen(names: Iterable[str]) -> Any:
        for name in names:
            if name not in seen:
                seen.add(name)
                yield name

    return ancestors(unseen(roots), lambda name: unseen(edges[name]))


def is_joint(domain: Expression) -> bool:
    return domain.tree.func.id in JOINT


def _domain(expression: Expression) -> Expression:
    match expression.tree:
        case ast.Call(ast.Name(name)) if name in SETS or name in JOINT:
            return expression
    rule = "this must be a domain, such as `psd(n)`."
    raise expression.error(expression.tree, rule, Cause.DOMAIN)
