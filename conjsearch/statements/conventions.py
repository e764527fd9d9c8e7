"""Choices of the language that a reader of a statement could take another way."""

import ast

from proofs_check.graph import Node, Op
from proofs_check.language.builder import Value, load
from proofs_check.language.reader import Reader, Scope

UNCONJUGATED = "takes no complex conjugate"
_SUBSYSTEMS = "subsystems count from 0, and the first varies slowest"
MEANINGS = {
    "eig": "is in descending order, so [0] is the largest",
    "singular_values": "is in descending order, so [0] is the largest",
    "sort": "is in ascending order, so [0] is the smallest",
    "roots": "takes the coefficient of the highest power first",
    "convolve": "is the full convolution, as for the coefficients of a product of polynomials",
    "log": "is the natural logarithm",
    "logm": "is the natural logarithm",
    "entropy": "is in nats, and its argument is not normalised",
    "von_neumann": "is in nats, and its argument is not normalised",
    "H": "is in nats",
    "I": "is in nats",
    "joint": "takes its arguments in the order given, and the first varies slowest",
    "relative_entropy": "is tr R (log R - log S), in nats",
    "fidelity": "is the squared one: schatten(sqrtm(R) @ sqrtm(S), 1) ** 2",
    "modulus": "is sqrtm(A.H @ A), not sqrtm(A @ A.H)",
    "gmean": "runs from its first matrix at t = 0 to its second at t = 1",
    "choi": "is the sum of kron(E, N(E)) over the matrix units E: input first, not normalised",
    "marginal": f"keeps the subsystems listed; {_SUBSYSTEMS}",
    "ptrace": f"keeps the subsystems listed, and traces out the rest; {_SUBSYSTEMS}",
    "ptranspose": f"transposes the subsystems listed; {_SUBSYSTEMS}",
    "reshape": "goes row after row",
    "vendi": "is an effective number, not its logarithm; weights are divided by their sum",
    "lcr": "is an effective number, not its logarithm; weights are divided by their sum",
}
_REDUCTIONS = {"sum", "prod", "mean", "min", "max"}


class ConventionReader(Reader):
    """Reads as the language does, and makes a note of each convention that the text rests on."""

    def builtin(self, tree: ast.Call, name: str, args: list[Value], options: Scope) -> Value:
        result = super().builtin(tree, name, args, options)
        if name in MEANINGS:
            self.notes[name, MEANINGS[name]] = None
        if isinstance(result, Node) and (args or options):
            self._note_call(name, args or list(options.values()), "axis" in options, result)
        return result

    def _note_call(self, name: str, args: list[Value], has_axis: bool, result: Node) -> None:
        axes = _axes(args[0])
        if name in _REDUCTIONS and not has_axis:
            if axes > 1 and not result.shape:
                self.note("is taken over all the entries, not by rows or columns")
            elif len(result.shape) == 1 or (result.shape and name in ("min", "max")):
                self.note("is taken across the items, entry by entry, so it is an array")
        elif name == "sort" and axes > 1 and not has_axis:
            self.note("sorts each row on its own")
        elif name in ("cumsum", "cumprod") and axes > len(result.shape):
            self.note("runs over all the entries, row after row")
        elif name == "transpose" and len(args) == 1:
            self._note_transpose(result)
        elif name == "outer" and _is_bare(args[-1]) and _is_bare(args[0]):
            self.note(UNCONJUGATED)
        elif name in ("fidelity", "relative_entropy") and axes == 1 and not self._has_ket(args):
            self.note("reads its vectors as probabilities (diagonal matrices), not as kets")
        elif name == "entropy" and not axes:
            self.note("is the one term -p log p, not the binary entropy")

    def _has_ket(self, args: list[Value]) -> bool:
        return bool(self.g.kets) and load("kets:phase")(self.g, args[0]).turns

    def visit_Attribute(self, tree: ast.Attribute, scope: Scope) -> Value:
        result = super().visit_Attribute(tree, scope)
        if tree.attr == "T":
            self._note_transpose(result)
        return result

    def _note_transpose(self, result: Node) -> None:
        if len(result.shape) > 2:
            self.note("reverses every axis, and does not transpose each matrix of the stack")
        if not result.facts.real:
            self.note(UNCONJUGATED)

    def operate(self, tree: ast.BinOp, a: Value, b: Value) -> Value:
        result = super().operate(tree, a, b)
        if isinstance(tree.op, ast.MatMult) and _is_bare(a):
            is_row = len(a.shape) == 1 and a.op is not Op.MATMUL
            if is_row and getattr(b, "op", None) is not Op.CONJ:
                self.note(UNCONJUGATED)
        return result


def _is_bare(value: Value) -> bool:
    """Whether it is complex, and plainly not conjugated."""
    return isinstance(value, Node) and not value.facts.real and value.op is not Op.CONJ


def _axes(value: Value) -> int:
    if isinstance(value, tuple):
        return 1 + (_axes(value[0]) if value else 0)
    return len(value.shape) if isinstance(value, Node) else 0
