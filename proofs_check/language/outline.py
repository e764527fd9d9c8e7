"""A statement's expressions, parsed, with the names that each one uses."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from proofs_check.errors import BadInput
from proofs_check.language.functions import (
    CONSTANTS,
    FUNCTIONS,
    NEAR_CONSTANTS,
    NEAR_FUNCTIONS,
    SYNONYMS,
)
from proofs_check.language.messages import misspelling, printable, quoted
from proofs_check.language.reader import Definition
from proofs_check.language.sets import KINDS, unknown_domain
from proofs_check.language.syntax import Expression, identifier
from proofs_check.language.tables import SEARCH_KEYS

_HEAD = re.compile(r"([^()]*)\(([^()]*)\)\s*")


class Outline:
    """Everything about a statement that is the same in every cell."""

    def __init__(self, mapping: Mapping[str, Any], origin: str) -> None:
        self.origin = origin
        self.tables: dict[str, str] = {}  # where each of the user's names is declared
        self.claims = [Expression(mapping[k], f"{origin}: {k}") for k in ["claim"] if k in mapping]
        self.assume, self.where = (
            [Expression(text, f"{origin}: {key}") for text in mapping.get(key, ())]
            for key in ("assume", "where")
        )
        self.variables: dict[str, Expression] = {}
        for key, text in mapping["variables"].items():
            domain = _domain(Expression(text, self._place("variables", key)))
            self.variables |= {self._declare(name, "variables"): domain for name in key.split(",")}
        definitions = (self._definition(*entry) for entry in mapping.get("define", {}).items())
        self.definitions = {definition.name: definition for definition in definitions}
        self.grid = {
            self._declare(key, "grid"): [
                Expression(str(v), self._place("grid", key)) for v in values
            ]
            for key, values in mapping.get("grid", {}).items()
        }

    def _place(self, table: str, key: str) -> str:
        return f"{self.origin}: [{table}] {printable(key[:60])}"

    def _declare(self, text: str, table: str) -> str:
        place = self._place(table, text.strip())
        name = identifier(text, place)
        if name in self.tables:
            raise BadInput(f"{place}: this name is already in [{self.tables[name]}]. Rename one.")
        self.tables[name] = table
        return name

    def _definition(self, key: str, text: str) -> Definition:
        place = self._place("define", key)
        if not (head := _HEAD.fullmatch(key)):
            return Definition(self._declare(key, "define"), None, Expression(text, place))
        listed = head[2].strip().removesuffix(",")
        arguments = tuple(identifier(name, place) for name in listed.split(",")) if listed else ()
        if len(set(arguments)) < len(arguments):
            raise BadInput(f"{place}: an argument's name is repeated.")
        return Definition(self._declare(head[1], "define"), arguments, Expression(text, place))

    def _uses(self) -> Iterator[tuple[str | None, Expression, ast.Name]]:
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
        return {use.id for _, _, use in self._uses() if not self._is_known(use.id)}

    def _is_known(self, name: str) -> bool:
        return name in self.tables or name in FUNCTIONS or name in CONSTANTS

    def check_names(self) -> list[str]:
        """Check every use of a name. Returns the parameters, each after those it depends on."""
        needs: dict[str, dict[str, None]] = {name: {} for name in self.tables}
        uses = list(self._uses())
        for owner, expression, use in uses:
            if not self._is_known(use.id):
                raise expression.error(use, self._unknown(use, expression))
            if owner and use.id in needs:
                needs[owner][use.id] = None
        for name in SEARCH_KEYS:
            if name in self.grid and all(use.id != name for _, _, use in uses):
                raise BadInput(
                    f"{self._place('grid', name)}: no expression uses this parameter, and it has "
                    "the name of a search setting. Move it to [search], or rename it."
                )
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise BadInput(
                f"{self._place(self.tables[cycle[0]], cycle[0])}: this is defined in terms of "
                f"itself: {quoted(' -> '.join(cycle))}. Give one of them another name."
            ) from None
        varying = set(self.variables)
        for name in order:
            if not varying.isdisjoint(needs[name]):
                varying.add(name)
        fixed = {*self.where, *self.variables.values()}
        for owner, expression, use in uses:
            if use.id in varying and (owner in self.grid or expression in fixed):
                raise expression.error(
                    use,
                    "domains, the grid and `where` cannot depend on a variable. "
                    "Put a condition on variables in `assume`.",
                )
        return _in_grid_order(self.grid, needs)

    def _unknown(self, use: ast.Name, expression: Expression) -> str:
        name = use.id
        message = f"unknown name {quoted(name)}."
        if name in ("np", "jnp", "numpy", "scipy", "math"):
            return f"{message} The language has its own functions, with no prefix, as in `exp(x)`."
        if name in KINDS:
            return f"{message} It is a domain, which belongs under [variables]."
        as_parameter = f" To make it a parameter, add it to [grid] or pass `--set {name[:40]}=2,3`."
        called = any(isinstance(n, ast.Call) and n.func is use for n in ast.walk(expression.tree))
        if expression in self.variables.values() and len(name) <= 2 and not called:
            return message + as_parameter
        if name in SYNONYMS:
            return f"{message} Did you mean `{SYNONYMS[name]}`?"
        if called:
            advice = misspelling(name, (*FUNCTIONS, *self.definitions))
            advice = f" {NEAR_FUNCTIONS[name]}" if name in NEAR_FUNCTIONS else advice
            return f"{message}{advice} A function of your own goes under [define], as `f(x)`."
        advice = self._as_product(name) or misspelling(name, (*CONSTANTS, *self.tables))
        advice = f" {NEAR_CONSTANTS[name]}" if name in NEAR_CONSTANTS else advice
        declare = "Otherwise declare" if advice else "Declare"
        return f"{message}{advice} {declare} it under [variables] or [define].{as_parameter}"

    def _as_product(self, name: str) -> str:
        """Advice such as `A @ B` for `AB`, if the name is a run of declared ones."""
        factors = re.findall("|".join(sorted(self.tables, key=len, reverse=True)), name)
        if "".join(factors) != name:
            return ""
        axes = [self._axes(factor) for factor in factors]
        if None in axes or (axes.count(1) > 1 and 2 not in axes):
            return " A product needs `@`, or `*` if it is by a scalar or entry by entry."
        scalars = [factor for factor, count in zip(factors, axes, strict=True) if not count]
        arrays = " @ ".join(factor for factor in factors if factor not in scalars)
        return f" Did you mean {quoted(' * '.join(filter(None, [*scalars, arrays])))}?"

    def _axes(self, name: str) -> int | None:
        """How many axes a declared name has, if its declaration alone tells."""
        if name not in self.variables:
            return 0 if name in self.grid else None
        tree = self.variables[name].tree
        assert isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name)
        shape = KINDS[tree.func.id].shape
        if any(keyword.arg == "count" for keyword in tree.keywords):
            return None
        sizes = tree.args[2:] if tree.func.id == "box" else tree.args
        if shape == "*" and not all(isinstance(size, ast.Name | ast.Constant) for size in sizes):
            return None
        return len(sizes if shape == "*" else shape)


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
    tree = expression.tree
    head = tree.func if isinstance(tree, ast.Call) else tree
    if not isinstance(head, ast.Name):
        raise expression.error(tree, "this must be a domain, such as `psd(n)`.")
    if head.id not in KINDS:
        raise expression.error(head, unknown_domain(head.id))
    if head is tree:
        sizes = ", ".join(KINDS[head.id].arguments.strip("*"))
        raise expression.error(tree, f"a domain needs its brackets, as in `{head.id}({sizes})`.")
    return expression
