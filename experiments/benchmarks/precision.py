"""The error of traced Vendi scores in float32, beside a plain `eigvalsh`.

python -m experiments.benchmarks.precision
"""

import argparse

import jax
import jax.numpy as jnp
import numpy as np
from scipy.spatial.distance import cdist

import conjsearch as cs
from experiments.benchmarks.timing import print_table


def batches(size: int) -> dict[str, np.ndarray]:
    x = np.random.default_rng(0).standard_normal((size, 32))
    modes = 1e-4 * x + 5 * np.eye(32)[np.arange(size) % 3]
    return {
        "spread out": np.exp(-0.1 * cdist(x, x)),
        "every similarity 0.9": 0.9 + 0.1 * np.eye(size),
        "collapsed: similarities near 0.999": np.exp(-1e-4 * cdist(x, x)),
        "collapsed to three points": np.exp(-cdist(modes, modes)),
    }


def plain(z: jax.Array) -> jax.Array:
    values = jnp.linalg.eigvalsh(z / jnp.trace(z))
    return jnp.exp(-jnp.sum(values * jnp.log(jnp.where(values > 0, values, 1))))


def exact(z: np.ndarray) -> tuple[float, np.ndarray]:
    """The score at q = 1 and its gradient in Z, in float64."""
    values, vectors = np.linalg.eigh(z / len(z))
    score = np.exp(-values @ np.log(values))
    return score, -score * (vectors * np.log(values * score)) @ vectors.T / len(z)


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--size", type=int, default=5000)
    size = parser.parse_args().size
    shape = jax.ShapeDtypeStruct((size, size), jnp.float32)
    compiled = [jax.jit(jax.value_and_grad(f)).lower(shape).compile() for f in (cs.vendi, plain)]
    rows = []
    for name, z in batches(size).items():
        score, slopes = exact(z)
        row = [name]
        for function in compiled:
            value, gradient = map(np.asarray, function(z.astype(np.float32)))
            off = np.linalg.norm(gradient - slopes) / np.linalg.norm(slopes)
            row += [f"{abs(value / score - 1):.0e}", f"{off:.0e}"]
        rows.append(row)
    print(f"Relative errors at n = {size:,} and q = 1, for cs.vendi and then for eigvalsh\n")
    print_table(["Batch", *["Value", "Gradient"] * 2], rows)


if __name__ == "__main__":
    main()
