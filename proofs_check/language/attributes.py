"""Reading an attribute, such as `.T`."""

import ast
from collections.abc import Callable

from proofs_check.language import arithmetic, arrays
from proofs_check.language.builder import Builder, Value
from proofs_check.language.functions import FUNCTIONS
from proofs_check.language.messages import Fault
from proofs_check.language.reader import Applicable, Reader, Scope

_ATTRIBUTES: dict[str, Callable[[Builder, Value], Value]] = {
    "T": arrays.transpose,
    "H": arrays.adjoint,
    "real": arithmetic.real,
    "imag": arithmetic.imag,
    "shape": lambda g, x: g.node(x).shape,
}


def read(reader: Reader, tree: ast.Attribute, scope: Scope) -> Value:
    if tree.attr not in _ATTRIBUTES:
        advice = f" Write `{tree.attr}(...)`." if tree.attr in FUNCTIONS else ""
        raise Fault(f"the only attributes are .{', .'.join(_ATTRIBUTES)}.{advice}")
    value = reader.value(tree.value, scope)
    if isinstance(value, Applicable):
        return value.attribute(reader.at(tree), tree.attr)
    return _ATTRIBUTES[tree.attr](reader.at(tree), value)
