"""The similarity matrix of some features, and the Vendi score and LCR diversity of one.

Concrete input is validated and computed in float64, without JAX. Traced input keeps the caller's
precision; since a trace cannot raise, input outside a score's hypotheses gives NaN there.
"""

import sys
from typing import Any

import numpy as np

from conjsearch.data.checks import as_orders, as_weights
from conjsearch.data.kernels.definitions import KernelOptions, kernel_named
from conjsearch.data.kernels.matrix import MatrixKernel
from conjsearch.data.means import entropies, exp
from conjsearch.data.names import in_row_order, labelled_matrix
from proofs_check.errors import BadInput


def similarity(
    features: Any,
    kernel: Any = "exp",
    k: Any = None,
    *,
    half_distance: Any = None,
    standardize: bool = False,
) -> Any:
    """The matrix Z of similarities between the rows of `features`, as `diversity` defines it.

    features: an array with a row per element, which may be traced; or a DataFrame or a file, for
        which Z is a DataFrame too.
    kernel, k, half_distance, standardize: as for `diversity`, with one k, which may be traced.
        A traced call cannot choose k from the data, so the kernels that would need it given.

    Where two rows coincide, exp(−k d) has a corner, and that pair adds nothing to the gradient.
    """
    options = KernelOptions(kernel_named(kernel), k, half_distance, standardize=standardize)
    if _is_traced(features, k, half_distance):
        from conjsearch.data.traced.kernels import similarity_matrix

        return similarity_matrix(features, options)
    from conjsearch.data import api

    return api.similarity_matrix(features, options)


def vendi(Z: Any, q: Any = 1, p: Any = None) -> Any:
    """The Vendi score of order q: the effective number of eigenvalues of diag(√p) Z diag(√p).

    Z is symmetric and positive semidefinite, with a unit diagonal. q is in [−inf, inf], or is a
    list of such orders. The weights p need not sum to 1, and are equal if left out.
    """
    return _score("vendi", Z, q, p)


def lcr(Z: Any, q: Any = 1, p: Any = None) -> Any:
    """The Leinster–Cobbold–Reeve diversity of order q: 1 / M_{q−1}(Zp; p), for the power mean M.

    Z is nonnegative, with a unit diagonal; it need not be symmetric. q and p are as for `vendi`.
    """
    return _score("lcr", Z, q, p)


def _score(name: str, Z: Any, q: Any, p: Any) -> Any:
    if _is_traced(Z, q, p):
        from conjsearch.data.traced import scores as traced

        return getattr(traced, name)(*_checked_where_concrete(name, Z, q, p))
    orders = as_orders(q)
    entries, names = labelled_matrix(Z)
    matrix = MatrixKernel.checked(entries)
    weights = as_weights(in_row_order(p, names, "p"), len(matrix), "p")
    if name == "vendi":
        scores = matrix.vendi(weights, orders)
    else:
        scores = exp(entropies(matrix.log_times(weights), weights, orders))
    return scores[0] if np.ndim(q) == 0 and len(orders) == 1 else scores


def _is_traced(*arguments: Any) -> bool:
    jax = sys.modules.get("jax")
    return jax is not None and any(
        isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(arguments)
    )


def _checked_where_concrete(name: str, Z: Any, q: Any, p: Any) -> tuple[Any, ...]:
    """A traced call can still refuse its constants, and every wrong shape."""
    import jax.numpy as jnp

    names: list[Any] = []
    if not _is_traced(Z):
        _score(name, Z, 2, None if _is_traced(p) else p)
        Z, names = labelled_matrix(Z)
    Z = jnp.asarray(Z)
    if Z.ndim != 2 or Z.shape[0] != Z.shape[1] or Z.size == 0 or jnp.iscomplexobj(Z):
        raise BadInput(
            f"Z must be a real square matrix, but is {Z.dtype} with shape {Z.shape}; "
            "for a stack of matrices, use jax.vmap"
        )
    if not _is_traced(q):
        orders = as_orders(q)
        q = orders[0] if np.ndim(q) == 0 and len(orders) == 1 else orders
    if p is not None and not _is_traced(p):
        p = as_weights(in_row_order(p, names, "p"), len(Z), "p").tolist()
    if p is not None and jnp.asarray(p).shape != (len(Z),):
        raise BadInput(f"p needs {len(Z)} weights, but has shape {jnp.asarray(p).shape}")
    return Z, q, p
