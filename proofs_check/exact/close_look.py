"""A second, slower evaluation, for a point that lies exactly on an edge that balls straddle."""

from collections.abc import Iterable, Mapping
from typing import Any

from proofs_check.exact.algebra import Algebra
from proofs_check.exact.degeneracy import Degeneracy
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.spectra import diagonal_of
from proofs_check.exact.values import Value
from proofs_check.exact.work import Work
from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.ops.declaration import Trait

_ARITHMETIC = {Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.POWER, Op.ABS, Op.SUM, Op.MATMUL}
_OF_MATRICES = {(Hypothesis.HERMITIAN,), (Hypothesis.PSD,)}


class CloseLook(Evaluation):
    """Makes exact every entry that algebra shows to be rational, and examines every spectrum."""

    def __init__(self, work: Work, nodes: Iterable[Node], point: Mapping[str, Value]) -> None:
        super().__init__(work, (), point)
        self.identities = Algebra(work, self.values)
        self._degeneracy = Degeneracy(work, self.values, self.identities)
        self._related: set[Node] = set()
        self.extend(nodes)

    def _visit(self, node: Node) -> None:
        super()._visit(node)
        if _is_inexact(self.values.get(node)):
            if self._has_equations(node) or not self._related.isdisjoint(node.args):
                self._related.add(node)
            if node.op in _ARITHMETIC and node in self._related:
                self.values[node] = self.identities.rationalised(node)

    def _has_equations(self, node: Node) -> bool:
        """Whether the algebra knows an equation for the unknowns that this node brings in."""
        if node.op in (Op.INV, Op.POWM):
            return diagonal_of(self.values[node.args[0]]) is not None
        if node.op is Op.DIVIDE:
            return _is_inexact(self.values[node.args[1]])
        if node.op in (Op.LOG, Op.XLOGX):
            return self.values[node.args[0]].is_exact
        return node.op in (Op.POWER, Op.ABS)

    def _evaluate(self, node: Node, arguments: list[Any]) -> Value | float:
        asks_of_matrix = node.op is Op.REQUIRE and node.attrs in _OF_MATRICES
        if node.op.has(Trait.SPECTRAL) or node.op.has(Trait.PIVOTS) or asks_of_matrix:
            arguments = [
                self._degeneracy.examined(arg) if len(arg.shape) == 2 and _is_inexact(x) else x
                for arg, x in zip(node.args, arguments, strict=True)
            ]
        return super()._evaluate(node, arguments)


def _is_inexact(value: object) -> bool:
    return isinstance(value, Value) and not value.is_exact
