"""A tree of halves, on each of whose boxes a ball shows a function's sign."""

from itertools import product

from conjsearch.provers.boxes.terrain import Box, Rules, Terrain, variables
from proofs_check.proofs.boxes import Analytic, by_halves
from proofs_check.proofs.steps import require

_DEEPEST = 160


def is_promising(here: Terrain, f: Analytic, sign: int) -> bool:
    """Whether the closed box is bounded, and f has the sign at its corners."""
    used = variables(f)
    if "abs" in f.text or not all(here.box[x].is_finite() for x in used):
        return False
    ends = [[end.ball(here.box) for end in here.ends[x]] for x in used]
    ends = [[end for ball in pair for end in (ball.lower(), ball.upper())] for pair in ends]
    corners = (here.box | dict(zip(used, corner, strict=True)) for corner in product(*ends))
    return all(f.ball(corner) * sign > 1e-60 for corner in corners)


def halve(here: Terrain, f: Analytic, sign: int, most: int) -> Rules:
    slopes = {x: f.slope(x) for x in here.ends if x in f.text}

    def tree(box: Box, depth: int) -> list[str]:
        nonlocal most
        if by_halves([""], f, slopes, box) == {sign}:
            return [""]
        here.expedition.tick()
        middle = box | {x: box[x].mid() for x in slopes}
        require((most := most - 1) > 0 and depth < _DEEPEST, "it takes too many boxes")
        require(f.ball(middle) * sign > 0, "a box has a bad centre")
        x = max(slopes, key=lambda x: float(box[x].rad() / here.box[x].rad()))
        halves = (box[x].mid().union(end) for end in (box[x].lower(), box[x].upper()))
        return [x, *(cut for half in halves for cut in tree(box | {x: half}, depth + 1))]

    return [{"halves": tree(here.box, 0)}]
