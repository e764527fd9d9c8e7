"""Which nodes can lack a value in floats, and why."""

import jax.numpy as jnp
from jax import Array

from conjsearch.floats.lowering import Values
from conjsearch.floats.operations import apply
from proofs_check.graph import Node, Op

_CAUSES = {
    Op.DIVIDE: "it divides by 0",
    Op.LOG: "it takes the logarithm of a number that is not above 0",
    Op.XLOGX: "it takes the entropy of a negative number",
    Op.POWER: "it takes a fractional power of a negative or complex number, or divides by 0",
    Op.INV: "it inverts a singular matrix",
    Op.POWM: "it takes a negative power of a singular matrix",
    Op.LOGM: "it takes the logarithm of a singular matrix",
    Op.TRACE_LOG: "the support of its first matrix is not within that of its second",
}


def can_lack_value(node: Node) -> bool:
    return node.op in _CAUSES or node.op in (Op.REQUIRE, Op.EXP)


def has_value(node: Node, values: Values) -> Array:
    _, premise = apply(node, 0, *(values[a] for a in node.args))
    return jnp.isfinite(values[node]).all() & (premise is None or premise.met)


def cause(node: Node) -> str:
    if node.op is Op.REQUIRE:
        return f"it needs an argument that is {node.attrs[0].value.replace('_', ' ')}"
    return _CAUSES.get(node.op, "it overflows")
