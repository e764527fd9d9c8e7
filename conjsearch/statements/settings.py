"""`--set`, which changes a statement's grid or its [search] table."""

import ast
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeVar, cast

from conjsearch.statements.hints import hinting
from conjsearch.statements.parsing import SEARCH_KEYS, parse_space, parse_statement, several
from conjsearch.statements.spelling import nearest
from proofs_check.errors import BadInput, printable
from proofs_check.language import Space
from proofs_check.language.functions import CONSTANTS
from proofs_check.language.grid import one_value
from proofs_check.language.syntax import identifier

AnySpace = TypeVar("AnySpace", bound=Space)


def parameters_of(space: Space) -> set[str]:
    """Those of the grid, and the names that the statement does not define.

    A built-in function's name counts if it is never called, as in `x ** gamma`.
    """
    uses = list(space.outline.uses())
    trees = {expression.tree for _, expression, _ in uses}
    callees = {getattr(node, "func", None) for tree in trees for node in ast.walk(tree)}
    called = {use.id for *_, use in uses if use in callees} & space.outline.builtins
    used = {use.id for *_, use in uses} - {*space.outline.tables, *called, *CONSTANTS}
    return {*space.outline.grid, *used}


@hinting()
def with_settings(statement: AnySpace, settings: Mapping[str, Sequence[Any]]) -> AnySpace:
    """The statement with keys of [grid] or [search] replaced, as by `--set`."""
    mapping = statement.mapping
    spelled = {identifier(key, statement.origin): key for key in mapping.get("grid", {})}
    parameters = parameters_of(statement)
    for key, given in settings.items():
        place = f"--set {printable(key[:60])}"
        name = identifier(key, place)
        values = several(given, place)
        if name in parameters:
            mapping.setdefault("grid", {})[spelled.get(name, name)] = [*map(_typed, values)]
        elif name in SEARCH_KEYS:
            mapping.setdefault("search", {})[name] = _search_setting(name, values, place)
        else:
            known = [*sorted(parameters), *SEARCH_KEYS]
            table = statement.outline.tables.get(name)
            advice = f" It is declared in [{table}]." if table else nearest(name, known)
            raise BadInput(
                f"{place}: this is not a parameter or a search setting.{advice} "
                f"You can set {', '.join(known)}."
            )
    parse = parse_statement if "claim" in mapping else parse_space
    return cast(AnySpace, parse(mapping, statement.origin))


def _typed(value: Any) -> Any:
    """A value from the command line, as a file would hold it."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    return Decimal(text) if re.fullmatch(r"-?[0-9]+\.[0-9]+", text) else text


def _search_setting(name: str, values: list[Any], place: str) -> Any:
    if name == "scale":
        return [one_value(value, place).number for value in values]
    if len(values) != 1:
        raise BadInput(f"{place}: this takes one value, and got {len(values)}.")
    if name == "starts":
        return one_value(values[0], place).number
    return str(values[0]).strip()
