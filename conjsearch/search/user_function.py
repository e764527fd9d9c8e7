"""Calling a gap that a user wrote in JAX, and saying what is wrong with it."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp

from conjsearch.floats.sides import Sides
from proofs_check.errors import BadInput


def sides_of(function: Callable[..., Any], offered: Mapping[str, Any]) -> Sides:
    """Call it with the variables and parameters that its signature names."""
    offered = {name.replace(",", "_"): value for name, value in offered.items()}  # joint keys
    wanted = inspect.signature(function).parameters.values()
    missing = [
        p.name
        for p in wanted
        if p.name not in offered
        and p.default is p.empty
        and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    ]
    if missing:
        raise BadInput(
            f"the gap function takes {missing[0]!r}, which is neither a variable nor a grid "
            f"parameter. Name its arguments from: {', '.join(offered)}"
        )
    if not any(p.kind is p.VAR_KEYWORD for p in wanted):
        offered = {p.name: offered[p.name] for p in wanted if p.name in offered}
    try:
        gap = jnp.ravel(jnp.asarray(function(**offered)))
    except jax.errors.JAXTypeError as error:
        cause = str(error).splitlines()[0]
        raise BadInput(
            f"the gap function must use jax.numpy and no `if` on arrays: {cause}"
        ) from error
    if jnp.iscomplexobj(gap) or gap.dtype == bool or gap.size == 0:
        raise BadInput(
            f"the gap function must return real numbers, the side claimed larger minus the other; "
            f"it returned {gap.size} of type {gap.dtype}"
        )
    return Sides(gap.astype(float), *[jnp.ones(gap.shape)] * 3)
