"""Where the parameter is a plain constant, as in `f <= c * g`, its best value is an extremum."""

import ast
from contextlib import suppress

from conjsearch.statements.quantities import Aim, Quantity, parse_quantity
from proofs_check.errors import BadInput
from proofs_check.language import Statement
from proofs_check.language.syntax import identifier


def ratio_of(statement: Statement, param: str, aim: Aim) -> Quantity | None:
    """f / g, at the points that refute the claim until the constant passes it in that direction."""
    [claim] = statement.outline.claims
    uses = [use for *_, use in statement.outline.uses() if use.id == param]
    match claim.tree, uses:
        case ast.Compare(left, [ast.Lt() | ast.LtE()], [right]), [use]:
            sides = left, right
        case ast.Compare(left, [ast.Gt() | ast.GtE()], [right]), [use]:
            sides = right, left
        case _:
            return None
    is_above = _is_factor(use, sides[1])
    if not (is_above or _is_factor(use, sides[0])):
        return None
    text, (rest, scaled) = claim.text.encode(), sides if is_above else sides[::-1]
    f = text[rest.col_offset : rest.end_col_offset].decode()
    before, after = (
        slice(scaled.col_offset, use.col_offset),
        slice(use.end_col_offset, scaled.end_col_offset),
    )
    g = f"{text[before].decode()}1{text[after].decode()}".removeprefix("1 * ")

    keys = {key: value for key, value in statement.mapping.items() if key != "claim"}
    keys["grid"] = {k: x for k, x in keys["grid"].items() if identifier(k, param) != param}
    if scaled is not use:
        sign = ">" if is_above == (aim is Aim.MAXIMIZE) else "<"
        f, keys["assume"] = f"({f}) / ({g})", [*keys.get("assume", ()), f"{g} {sign} 0"]
    with suppress(BadInput):  # as when the sides are vectors
        return parse_quantity(keys | {aim.value: f}, aim, statement.origin).with_settings({})
    return None


def _is_factor(name: ast.Name, tree: ast.expr) -> bool:
    match tree:
        case ast.BinOp(left, ast.Mult(), right):
            return _is_factor(name, left) or _is_factor(name, right)
        case ast.BinOp(left, ast.Div()):
            return _is_factor(name, left)
    return tree is name
