"""The values of a graph whose kinks are rounded off."""

from collections.abc import Hashable, Mapping, Sequence

import jax
import jax.numpy as jnp
from jax import Array, lax

from conjsearch.floats.kinks import extreme, is_kink
from conjsearch.floats.lowering import Slot, Values
from conjsearch.floats.multipliers import Multipliers
from proofs_check.graph import Node, Op

_TINY = 1e-150
_LEAST_PRIOR = -6  # so that an entry which comes to tie later has a weight


class SmoothValues(Values):
    """Each kink is rounded over `softness` times the typical size of its argument's entries.

    A rounded extreme stays between the least entry and the largest, so it keeps their sign. Its
    multipliers weigh the entries, so that it errs by far less than its width where they are right.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        variables: Mapping[str, Array],
        parameters: Mapping[str, Array],
        softness: Array,
        multipliers: Multipliers,
    ) -> None:
        self.softness, self.multipliers = softness, multipliers
        super().__init__(nodes, variables, parameters)

    def _kind(self, node: Node) -> Hashable:
        return super()._kind(node), is_kink(node), extreme(node)

    def _compute(self, node: Node) -> Array:
        if not is_kink(node):
            return super()._compute(node)
        return self._rounded(node, self[node.args[0]][None])[0]

    def _compute_together(self, batch: list[Node]) -> None:
        if not is_kink(batch[0]):
            return super()._compute_together(batch)
        result = self._rounded(batch[0], self._stack([node.args[0] for node in batch]))
        self._slots |= {node: Slot(result, row) for row, node in enumerate(batch)}
        return None

    def _rounded(self, node: Node, stack: Array) -> Array:
        """Of each member of a stack of arguments."""
        squares = jnp.real(stack * jnp.conj(stack))
        width = self.softness * jnp.sqrt(jnp.mean(squares) + _TINY**2) + _TINY
        if node.op is Op.ABS:
            return jnp.sqrt(squares + width**2)
        sign, axes = extreme(node), 0 if node.op is Op.TAKE else node.attrs[0]

        def largest(x: Array, prior: Array) -> tuple[Array, Array]:
            """With the logarithm of each entry's weight in it, which is the next prior."""
            top = lax.stop_gradient(jnp.max(x, axes, keepdims=True))
            # Entries far below have no weight, and their slopes in the width would overflow.
            logs = prior + jnp.where(x - top > -50 * width, x - top, -50 * width) / width
            weight, total = (jnp.sum(jnp.exp(each), axes, keepdims=True) for each in (logs, prior))
            rounded = top + width * jnp.log(weight / total)
            return rounded.reshape(node.shape), logs - jnp.max(logs, axes, keepdims=True)

        priors = self.multipliers.deal(stack.shape)
        values, logs = jax.vmap(largest)(sign * jnp.real(stack), priors)
        self.multipliers.propose(jnp.maximum(logs, _LEAST_PRIOR))
        return sign * values
