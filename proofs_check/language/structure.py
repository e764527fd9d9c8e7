"""Which matrices of one graph commute, are each other's adjoints, or have a zero diagonal.

Polynomials in one matrix commute, and its inverse and matrix functions are such polynomials.
"""

from functools import cached_property
from typing import Any

from proofs_check.graph import Node, Op
from proofs_check.ops import Trait


class Structure:
    def __init__(self) -> None:
        # The matrix that a node is a polynomial in, if not itself. None stands for any matrix.
        self._generators: dict[Node, Node | None] = {}
        self.hollow: set[Node] = set()  # the nodes whose diagonal is zero

    @cached_property
    def words(self) -> Any:
        """The `Words`, which only a product or a question about adjoints calls for."""
        from proofs_check.language.words import Words

        return Words()

    def note(self, node: Node) -> None:
        """Record what follows for a new node."""
        if len(node.shape) == 2 and node.shape[0] == node.shape[1]:
            self._note_generator(node)
        if self.hollow and _keeps_zero_diagonal(node, self.hollow):
            self.hollow.add(node)

    def _note_generator(self, node: Node) -> None:
        """Record what a new square matrix is a polynomial in."""
        op, arrays = node.op, [arg for arg in node.args if arg.shape]
        if op is Op.DIVIDE:
            applies = not node.args[1].shape
        elif op in (Op.ADD, Op.SUBTRACT, Op.MATMUL):
            applies = self.commute(*node.args)
        elif op is Op.FUNM:
            applies, arrays = True, arrays[:1]
        else:
            applies = op.has(Trait.COMMUTES) and len(arrays) <= 1
        if applies:
            self._generators[node] = next(filter(None, map(self._generator, arrays)), None)

    def _generator(self, node: Node) -> Node | None:
        return self._generators.get(node, node)

    def commute(self, a: Node, b: Node) -> bool:
        """Whether these are square matrices of one size, and polynomials in one matrix."""
        square = len(a.shape) == 2 and a.shape == b.shape == a.shape[::-1]
        return square and len({self._generator(a), self._generator(b)} - {None}) <= 1

    def are_adjoint(self, a: Node, b: Node) -> bool:
        if len(a.shape) != 2 or a.shape != b.shape[::-1]:
            return False
        return self.words.of(a) == self.words.of(b).adjoint()


def _keeps_zero_diagonal(node: Node, hollow: set[Node]) -> bool:
    if node.op is Op.MULTIPLY:
        return any(x in hollow and not y.shape for x, y in (node.args, node.args[::-1]))
    return (
        node.op is Op.NEGATIVE
        or (node.op is Op.DIVIDE and not node.args[1].shape)
        or (node.op is Op.POWER and (node.args[1].literal or 0) > 0)
    ) and node.args[0] in hollow
