"""Functions of a simple graph, applied to a matrix whose entries vary continuously."""

import ast

from conjsearch.advice.places import places_in
from conjsearch.costs import OF_GRAPHS
from conjsearch.floats.structure import sloped_nodes
from proofs_check.graph import Op, ancestors, sides
from proofs_check.language import Cell, Space


def refuse_weighted_graphs(space: Space, cell: Cell) -> None:
    """An assumption on a variable may confine it to 0 and 1, so such a one is let pass."""
    region = space.region(cell)
    if not (uses := [node for node in region.nodes if node.op in OF_GRAPHS]):
        return
    assumed = set(ancestors(sides(region.assumptions)))
    variables = (x for x in region.nodes if x.op is Op.VARIABLE and x not in assumed)
    free = [x for x in variables if (d := region.domains.get(x.attrs[0])) and not d.is_discrete]
    sloped = sloped_nodes(region.nodes, free)
    texts = {node.source for node in uses if node.args[0] in sloped}
    for place in places_in(space):
        if isinstance(place.tree, ast.Call) and place.text() in texts:
            raise place.error(
                f"`{place.text(place.tree.func)}` needs a simple graph, whose entries are 0 or 1, "
                "and these vary continuously. Declare `graph(n)`. Of a matrix A of weights, "
                "`sign(A)` is the graph of the edges with positive weight.",
                cell,
            )
