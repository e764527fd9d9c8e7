"""Every primitive in exact arithmetic. Variables and constants are read by `evaluation`."""

from collections.abc import Callable
from functools import cache, partial
from pkgutil import resolve_name

import numpy as np
from flint import arb

from proofs_check.exact.scalars import ONE, ZERO
from proofs_check.exact.values import Exact, Value, identity, join, matmul, reciprocal, total
from proofs_check.graph import Op
from proofs_check.ops import ELEMENTARY

# Called with the node and its arguments. These move entries about and compute nothing.
REARRANGEMENTS: dict[Op, Callable[..., Value]] = {
    Op.PARAMETER: lambda node, x: Value(x.re, x.im, x.height),
    Op.TABLE: lambda node: Value.of(Exact(np.array(node.attrs, object).reshape(node.shape))),
    Op.ESTIMATE: lambda node, x: Value(x.re, None, x.height),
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
_COMPUTATIONS: dict[Op, Callable[..., Value]] = {
    Op.PI: lambda work: Value(arb.pi()),
    Op.ADD: lambda work, x, y: x + y,
    Op.SUBTRACT: lambda work, x, y: x - y,
    Op.MULTIPLY: lambda work, x, y: x * y,
    Op.NEGATIVE: lambda work, x: -x,
    Op.CONJ: lambda work, x: x.conjugate(),
    Op.DIVIDE: lambda work, x, y: x * reciprocal(work, y),
    Op.SUM: total,
    Op.MATMUL: matmul,
}
# The others have their primitives' names, in a file that is loaded when a statement needs it.
FILES: dict[str, tuple[Op, ...]] = {
    "powers": (Op.POWER, Op.ABS),
    "products": (Op.PROD, Op.CUMSUM, Op.CUMPROD, Op.PER),
    "order": (Op.MIN, Op.MAX, Op.SORT),
    "square": (Op.DET, Op.INV, Op.EXPM),
    "radius": (Op.SPECTRAL_RADIUS,),
    "spectra": (Op.EIG,),
    "matrix_functions": (Op.POWM, Op.SINGULAR_VALUES),
    "logarithms": (Op.LOGM, Op.TRACE_LOG),
    "diversity": (Op.WEIGHTED_EIG, Op.POWER_MEAN),
    "graphs": (Op.PATH_LENGTHS, Op.MATCHING_NUMBER, Op.INDEPENDENCE_NUMBER, Op.CHROMATIC_NUMBER),
    "steps": (Op.FLOOR, Op.CEIL, Op.SIGN, Op.MATRIX_RANK),
    "gamma": (Op.GAMMA,),
    "convolution": (Op.CONVOLVE,),
    "roots": (Op.EIGVALS,),
    "numerical_range": (Op.NUMERICAL_RADIUS,),
    "funm": (Op.ARGUMENT, Op.FUNM),
    "premises": (Op.REQUIRE,),
    "stacks": (Op.EACH,),
    "enumeration": (Op.OPTIMUM,),
}
FILES["elementary"] = (Op.XLOGX, *ELEMENTARY.keys() - {op for ops in FILES.values() for op in ops})
_PLACES = {op: f"proofs_check.exact.{file}:{op}" for file, ops in FILES.items() for op in ops}


@cache
def computation(op: Op) -> Callable[..., Value]:
    found = _COMPUTATIONS.get(op) or resolve_name(_PLACES[op])
    return partial(found, computation) if op is Op.EACH else found
