"""How far apart two states, or two distributions, are."""

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arithmetic import add, elementary, multiply, negative, power, subtract
from proofs_check.language.arrays import matmul, psd
from proofs_check.language.builder import Builder, Value, value_name
from proofs_check.language.information import entropy, von_neumann
from proofs_check.language.invariants import diag
from proofs_check.language.matrix_functions import sqrtm
from proofs_check.language.messages import Fault
from proofs_check.language.norms import schatten
from proofs_check.language.reductions import total


def _two_states(g: Builder, R: Value, S: Value) -> tuple[Node, Node]:
    """Two PSD matrices of one size. A vector stands for its diagonal matrix."""
    R, S = g.node(R), g.node(S)
    if R.shape != S.shape:
        raise Fault(f"the shapes do not match: {value_name(R)} and {value_name(S)}.")
    if len(R.shape) == 1:
        R, S = (diag(g, g.require(x, Hypothesis.NONNEGATIVE)) for x in (R, S))
    return psd(g, R), psd(g, S)


def relative_entropy(g: Builder, R: Value, S: Value) -> Node:
    R, S = g.node(R), g.node(S)
    if len(R.shape) == 1 and R.shape == S.shape:
        # No spectrum is needed, so floats keep tiny weights. 0 ** p is 1 just where p is 0.
        p, u = (g.require(x, Hypothesis.NONNEGATIVE) for x in (R, S))
        cross = total(g, multiply(g, p, elementary(Op.LOG, g, add(g, u, power(g, 0, p)))))
        return subtract(g, negative(g, entropy(g, p)), cross)
    R, S = _two_states(g, R, S)
    return subtract(g, negative(g, von_neumann(g, R)), g.apply(Op.TRACE_LOG, R, S))


def fidelity(g: Builder, R: Value, S: Value) -> Node:
    R, S = _two_states(g, R, S)
    return power(g, schatten(g, matmul(g, sqrtm(g, R), sqrtm(g, S)), 1), 2)
