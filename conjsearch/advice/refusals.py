"""Statements that have a meaning, which stored results keep, but are too easily meant otherwise."""

from conjsearch.advice.cells import telling_cells
from conjsearch.advice.lists import refuse_list_arithmetic
from conjsearch.advice.masks import refuse_masks
from conjsearch.advice.premises import refuse_unmet_premises
from conjsearch.advice.samples import Sampler
from conjsearch.advice.simple_graphs import refuse_weighted_graphs
from proofs_check.language import Space


def refuse_ambiguous(space: Space) -> None:
    """Raise `BadInput` if a new search should not take the statement as it is written."""
    cells = telling_cells(space)
    sampler = Sampler(len(cells))
    refuse_masks(space, cells)
    refuse_list_arithmetic(space, cells, sampler)
    for cell in cells:
        refuse_weighted_graphs(space, cell)
        refuse_unmet_premises(space, cell, sampler)
