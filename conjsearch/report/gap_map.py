"""The smallest gap in every cell of the grid, as a table of tiles."""

import math
from collections.abc import Container, Iterator, Sequence

from conjsearch.outcomes import HuntVerdict
from conjsearch.report.account import gap_text
from conjsearch.report.markup import Markup, tag
from conjsearch.store.run import Run
from conjsearch.store.tallies import Tally

COLUMNS = 20  # more values than this continue in another table
SHADES = 4

_KEY = {
    "proved": "✓ proved",
    "refuted": "✕ refuted, with a certificate",
    "unconfirmed": "? unconfirmed",
    "tight": "not found; the gap came to about 0",
    "loose": "not found; a darker tile kept a wider relative gap",
    "untested": "inconclusive: not tested enough, or a violation left open",
}


def gap_map(run: Run, proved: Container[int] = ()) -> Markup:
    """The parameter with the most values runs across, and the others run down."""
    cells = run.statement.cells
    values = {name: list(tallies) for name, tallies in run.by_parameter.items()}
    varying = [name for name in values if len(values[name]) > 1]
    if not varying:
        return Markup()
    across = max(reversed(varying), key=lambda name: len(values[name]))
    down = [name for name in varying if name != across]

    rows: dict[tuple[str, ...], dict[str, Markup]] = {}
    states = set()
    for index in sorted(range(len(cells)), key=lambda i: [cells[i].numbers[name] for name in down]):
        cell, state = cells[index], _state(run.cell_verdicts[index], run.by_cell[index])
        state = "proved" if index in proved else state
        states.add(state)
        tiles = rows.setdefault(tuple(cell.parameters[name] for name in down), {})
        tiles[cell.parameters[across]] = _tile(run, index, state)

    tables = [
        tag("table.map", _table(across, values[across][start : start + COLUMNS], down, rows))
        for start in range(0, len(values[across]), COLUMNS)
    ]
    key = (tag("li", tag(f"span.tile.{state}"), _KEY[state]) for state in _KEY if state in states)
    has_gaps = "proved" not in states or not states.isdisjoint({"tight", "loose"})
    return tag(
        "section.gaps",
        tag("h2", "Smallest gap in each cell" if has_gaps else "Each cell"),
        tag("div.scroll", tables),
        tag("ul.key", key),
        tag("p.quiet", "A gap is the side claimed larger minus the other, in floats.")
        if has_gaps
        else "",
    )


def _table(
    across: str,
    columns: Sequence[str],
    down: Sequence[str],
    rows: dict[tuple[str, ...], dict[str, Markup]],
) -> Iterator[Markup]:
    corner = [tag("td")] * len(down)
    yield tag("tr", corner, tag("th.axis", tag("var", across), colspan=len(columns)))
    names = (tag("th.axis", tag("var", name)) for name in down)
    yield tag("tr", names, (tag("th", value, scope="col") for value in columns))
    for labels, tiles in rows.items():
        if not tiles.keys().isdisjoint(columns):
            heads = (tag("th", label, scope="row") for label in labels)
            yield tag("tr", heads, (tiles.get(value) or tag("td") for value in columns))


def _state(verdict: HuntVerdict, tally: Tally) -> str:
    if verdict is not HuntVerdict.NOT_FOUND:
        return "untested" if verdict is HuntVerdict.INCONCLUSIVE else verdict.value
    return "tight" if tally.sharp or (tally.min_gap or 0) <= 1e-9 else "loose"


def _tile(run: Run, index: int, state: str) -> Markup:
    """A finding's tile has no number: its witness was shrunk, perhaps from another cell."""
    tally, classes = run.by_cell[index], f"td.tile.{state}"
    if state == "proved":
        return tag(classes, tag("b", "✓"), title=f"{run.statement.cells[index].label}: proved")
    if mark := {"refuted": "✕", "unconfirmed": "?"}.get(state):
        content = tag("b", mark)
    elif state == "loose":
        decades = -math.log10(max(tally.min_relative_gap or 1, 1e-300))
        classes += f".shade{max(SHADES - 1 - int(decades / 1.5), 0)}"
        content = tag("small", f"{float(gap_text(run, tally)):g}".replace("-", "−"))
    else:
        content = tag("small", "≈ 0" if state == "tight" else "–")
    details = f"{run.statement.cells[index].label}: {tally.starts:,} starts"
    if reason := run.shortfalls.get(index):
        details += f"; {reason}"
    elif not mark:
        details += f", smallest gap {gap_text(run, tally)}"
    return tag(classes, content, title=details)
