"""The oldest format of certificates whose checker can read a statement."""

import ast

from proofs_check.language.grid import Cell
from proofs_check.language.outline import Outline, meaning
from proofs_check.language.statement import Statement

# The functions, constants and domains of format 1. This list never changes.
_FIRST_NAMES = """
    abs exp log sin cos sqrt real imag conj log2 tan sinh cosh tanh comb factorial sum min max prod
    mean cumsum cumprod sort roll array eye ones zeros reshape transpose eig block kron outer range
    len permutations combinations product matprod tr diag det per inv expm logm sqrtm powm modulus
    gmean norm schatten frobenius singular_values spectral_radius entropy von_neumann marginal
    ptrace ptranspose relative_entropy fidelity vendi lcr pi inf
    vector matrix symmetric positive nonnegative box simplex psd pd density effect correlation
    doubly_nonnegative similarity gram doubly_stochastic orthogonal metric isometry povm adjacency
"""


def oldest_format(statement: Statement, cell: Cell) -> int:
    has_caret = any("^" in text for text in meaning(statement.mapping).values())
    is_later = has_caret or statement.program(cell).is_batched or not _is_first(statement.outline)
    return 2 if is_later else 1


def _is_first(outline: Outline) -> bool:
    first, definitions = set(_FIRST_NAMES.split()), outline.definitions.values()
    return (
        {use.id for _, _, use in outline.uses()} <= {*first, *outline.tables}
        and {domain.tree.func.id for domain in outline.variables.values()} <= first
        and all(_is_inequality(each.tree) for each in (*outline.claims, *outline.assume))
        and not any(definition.cycle for definition in definitions)
    )


def _is_inequality(tree: ast.expr) -> bool:
    match tree:
        case ast.IfExp(_, body, other):
            return _is_inequality(body) and _is_inequality(other)
        case ast.Compare(_, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
            return True
    return False
