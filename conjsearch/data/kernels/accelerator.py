"""The distance kernels on JAX's default device."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from conjsearch.data.kernels.definitions import Decay
from conjsearch.data.kernels.kernel import Kernel
from conjsearch.data.kernels.radial import Radial

# Differences per step, in case the compiler stores them.
_STEP = 1 << 26


class AcceleratedRadial(Radial):
    def _fits(self, floats: int) -> bool:
        limit = (jax.devices()[0].memory_stats() or {}).get("bytes_limit", 1 << 32)
        return bool(8 * (floats + _STEP + 2 * len(self) * self.points.width) < limit)

    def _on_device(self, vectors: np.ndarray | None, power: int) -> Array:
        batch = int(np.clip(_STEP // (len(self) * self.points.width), 1, len(self)))
        coordinates = self.points.coordinates(slice(None))
        return _rows(coordinates, self.rate, vectors, self.decay, power, batch)

    def select(self, elements: np.ndarray) -> Radial:  # type: ignore[override]
        """Each size would be compiled anew, which a small class does not repay."""
        part = super().select(elements)
        return part if 8 * len(part) > len(self) else Radial(**vars(part))

    def times(self, vectors: np.ndarray, squared: bool = False) -> np.ndarray:
        if not self._fits(2 * vectors.size):
            return super().times(vectors, squared)
        with jax.enable_x64(True):
            return np.asarray(self._on_device(vectors, 2 if squared else 1))

    def leading(self, weights: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        return Kernel.leading(self, weights, count)

    def all_eigenvalues(self, weights: np.ndarray) -> np.ndarray:
        # The solver also computes eigenvectors, and wants workspace for them.
        if self._fits(6 * len(self) ** 2):
            with jax.enable_x64(True):
                root = jnp.sqrt(weights)
                values = jnp.linalg.eigvalsh(self._on_device(None, 1) * root * root[:, None])
            if np.isfinite(values).all():
                return np.asarray(values)[::-1]
        return super().all_eigenvalues(weights)


@partial(jax.jit, static_argnums=(3, 4, 5))
def _rows(
    points: Array, rate: float, vectors: Array | None, decay: Decay, power: int, batch: int
) -> Array:
    """Z raised entrywise to `power`, times `vectors` if there are any."""

    def row(point: Array) -> Array:
        # Subtracting first cannot cancel, and fuses with the sum.
        distances = jnp.sqrt(jnp.sum((points - point) ** 2, axis=1))
        similarities = decay.similarity(jnp, distances, rate, True) ** power
        return similarities if vectors is None else similarities @ vectors

    return lax.map(row, points, batch_size=batch)
