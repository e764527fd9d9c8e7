"""Every primitive in exact arithmetic. Variables and constants are read by `evaluation`."""

from collections.abc import Callable
from functools import cache, partial
from pkgutil import resolve_name

import numpy as np
from flint import arb

from proofs_check.exact.scalars import ONE, ZERO
from proofs_check.exact.values import Value, identity, join, reciprocal
from proofs_check.graph import Op
from proofs_check.ops import ELEMENTARY

# Called with the node and its arguments. These move entries about and compute nothing.
REARRANGEMENTS: dict[Op, Callable[..., Value]] = {
    Op.PARAMETER: lambda node, x: Value(x.re, x.im, x.height),
    Op.EYE: lambda node: identity(node.shape[0]),
    Op.IMAGINARY_UNIT: lambda node: Value(ZERO, ONE, 1),
    Op.RESHAPE: lambda node, x: x.linear(lambda part: part.reshape(node.shape)),
    Op.BROADCAST: lambda node, x: x.linear(lambda part: np.broadcast_to(part, node.shape)),
    Op.TRANSPOSE: lambda node, x: x.linear(lambda part: part.transpose(node.attrs)),
    Op.TAKE: lambda node, x: x.linear(
        lambda part: part.take(np.array(node.attrs, dtype=np.intp)).reshape(node.shape)
    ),
    Op.STACK: lambda node, *xs: join(np.stack, xs),
    Op.CONCATENATE: lambda node, *xs: join(partial(np.concatenate, axis=node.attrs[0]), xs),
    Op.REAL: lambda node, x: Value(x.re, None, x.height),
    Op.IMAG: lambda node, x: Value(x.imag, None, x.height),
}

# Called with the work, the node's attributes and its arguments, which meet the declared `needs`.
# A function is given as `file:function` so that its file is loaded only when a statement needs it.
_COMPUTATIONS: dict[Op, Callable[..., Value] | str] = {
    **{op: f"elementary:{op}" for op in (*ELEMENTARY, Op.XLOGX)},
    Op.PI: lambda work: Value(arb.pi()),
    Op.ADD: lambda work, x, y: x + y,
    Op.SUBTRACT: lambda work, x, y: x - y,
    Op.MULTIPLY: lambda work, x, y: x * y,
    Op.NEGATIVE: lambda work, x: -x,
    Op.CONJ: lambda work, x: x.conjugate(),
    Op.DIVIDE: lambda work, x, y: x * reciprocal(work, y),
    Op.POWER: "powers:power",
    Op.ABS: "powers:absolute",
    Op.SUM: "linear:total",
    Op.MATMUL: "linear:matmul",
    Op.CUMSUM: "products:running_total",
    Op.PROD: "products:product",
    Op.CUMPROD: "products:running_product",
    Op.PER: "products:permanent",
    Op.MIN: "order:least",
    Op.MAX: "order:greatest",
    Op.SORT: "order:sort",
    Op.DET: "square:determinant",
    Op.INV: "square:inverse",
    Op.EXPM: "square:exponential",
    Op.SPECTRAL_RADIUS: "radius:spectral_radius",
    Op.EIG: "eigenvalues:eig",
    Op.SINGULAR_VALUES: "eigenvalues:singular_values",
    Op.LOGM: "logarithms:logm",
    Op.POWM: "matrix_functions:powm",
    Op.TRACE_LOG: "logarithms:trace_log",
    Op.WEIGHTED_EIG: "diversity:weighted_eig",
    Op.POWER_MEAN: "diversity:power_mean",
    Op.REQUIRE: "premises:require",
}


@cache
def computation(op: Op) -> Callable[..., Value]:
    entry = _COMPUTATIONS[op]
    return resolve_name(f"proofs_check.exact.{entry}") if isinstance(entry, str) else entry
