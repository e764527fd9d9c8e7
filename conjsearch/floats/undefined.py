"""Which nodes can lack a value in floats, and why."""

import jax.numpy as jnp
from jax import Array

from conjsearch.floats.funm import arguments
from conjsearch.floats.lowering import Values
from conjsearch.floats.operations import apply
from proofs_check.graph import Node, Op


def can_lack_value(node: Node) -> bool:
    return node.op.declaration.undefined is not None or node.op is Op.EXP


def has_value(node: Node, values: Values) -> Array:
    if node.op is Op.OPTIMUM:
        return Values([node], {}, {}, known={a: values[a] for a in node.args}).premise().met
    _, premise = apply(node, 0, *arguments(node, values))
    return jnp.isfinite(values[node]).all() & (premise is None or premise.met)


def cause(node: Node) -> str:
    text = node.op.declaration.undefined or "it overflows"
    return text.format(*(str(attr).replace("_", " ") for attr in node.attrs))
