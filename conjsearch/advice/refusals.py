"""Statements that have a meaning, which stored results keep, but are too easily meant otherwise."""

import ast

from conjsearch.advice.cells import expressions_of, telling_cells
from conjsearch.advice.lists import refuse_list_arithmetic
from conjsearch.advice.premises import refuse_unmet_premises
from conjsearch.advice.samples import Sampler
from conjsearch.advice.watcher import Watcher
from proofs_check.language import Space
from proofs_check.language.description import notes
from proofs_check.language.reader import JOINED

_MASK = (
    "True and False cannot select entries: they would be read as the positions 1 and 0. To select "
    "by a mask, list its positions, as in `x[[i for i in range(n) if mask[i]]]`. To mean the "
    "positions 1 and 0, write those numbers, or `[1 if m else 0 for m in mask]`."
)


def refuse_ambiguous(space: Space) -> None:
    """Raise `BadInput` if a new search should not take the statement as it is written."""
    cells = telling_cells(space)
    is_suspect = any(remark == JOINED for _, remark in notes(space, cells)) or _has_truth_values(
        space
    )
    watchers = [Watcher(space, cell) for cell in cells if is_suspect]
    for watcher in watchers:
        for place in watcher.masks:
            raise place.error(_MASK, watcher.cell)
    sampler = Sampler(len(cells))
    refuse_list_arithmetic(space, watchers, sampler)
    for cell in cells:
        refuse_unmet_premises(space, cell, sampler)


def _has_truth_values(space: Space) -> bool:
    """Whether True or False can arise anywhere but in a condition or as the comparison itself."""
    outline = space.outline
    pending: list[ast.AST] = [expression.tree for expression in expressions_of(space)]
    comparisons = {expression.tree for expression in (*outline.claims, *outline.assume)}
    while pending:
        tree = pending.pop()
        if isinstance(tree, ast.IfExp) and tree in comparisons:
            comparisons |= {tree.body, tree.orelse}
        is_truth = isinstance(tree, ast.Compare | ast.Not) and tree not in comparisons
        if is_truth or (isinstance(tree, ast.Constant) and isinstance(tree.value, bool)):
            return True
        tests = [getattr(tree, "test", None), *getattr(tree, "ifs", ())]
        pending += [child for child in ast.iter_child_nodes(tree) if child not in tests]
    return False
