"""The counterexamples of a run: each as a picture, as LaTeX, and as a command to check it."""

from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from conjsearch.graph_forms import graph6, holds_graphs
from conjsearch.report.markup import Content, Markup, tag
from conjsearch.report.text import shell_path
from conjsearch.store.run import Run
from conjsearch.witness.display import as_latex, as_text, has_structure
from conjsearch.witness.joint_forms import outcome_table
from conjsearch.witness.numerals import numeral
from conjsearch.witness.sides import side_rows
from proofs_check.certificate import Certificate, read_certificate
from proofs_check.certificates.discrete import edges_of

MOST_WITNESSES = 12
MOST_PANELS = 24
MOST_DRAWN = 10_000  # entries of one panel
LONGEST_LABELLED_ROW = 90  # characters

_POSITIVE, _NEGATIVE = (31, 95, 160), (196, 106, 22)


def witness_section(run: Run) -> Markup:
    if not run.certificates:
        files = [tag("li", tag("code", shell_path(p))) for p in run.unconfirmed[:MOST_WITNESSES]]
        return tag("section", tag("h2", "Saved points"), tag("ul", files)) if files else Markup()
    certificate, decision = run.first_certificate()
    sides = side_rows(decision)
    facts = tag("dl.sides", ([tag("dt", a), tag("dd", tag("code", b))] for a, b in sides))
    label = certificate.cell.label
    return tag(
        "section.witness",
        tag("h2", "Witness", tag("span.quiet", f" at {label}") if label else ""),
        tag("div.beside", pictures(certificate), facts),
        how_to_use(certificate, run.certificates[0]),
        _others(run.certificates[1:]) if run.certificates[1:] else "",
    )


def how_to_use(certificate: Certificate, path: Path) -> Content:
    text, is_structured = tag("pre", as_text(certificate)), has_structure(certificate)
    return (
        tag("p.quiet", certificate.remark) if certificate.remark else "",
        (tag("h3", "Its structure"), text) if is_structured else "",
        tag("h3", "Verify it"),
        tag("pre", f"conjsearch verify {shell_path(path)}"),
        tag("h3", "LaTeX"),
        tag("pre", as_latex(certificate)),
        "" if is_structured else tag("details", tag("summary", "As plain text"), text),
    )


def _others(paths: tuple[Path, ...]) -> Content:
    shown = []
    for path in paths[: MOST_WITNESSES - 1]:
        certificate = read_certificate(path)
        content = pictures(certificate), how_to_use(certificate, path)
        shown.append(tag("details", tag("summary", certificate.cell.label), content))
    extent = f"{len(shown)} of the other {len(paths)}" if len(shown) < len(paths) else "The other"
    return (
        tag("h3", f"{extent} certificates"),
        shown,
        tag("h3", "Verify them all"),
        tag("pre", f"conjsearch verify {shell_path(paths[0].parent)}/*.json"),
    )


def pictures(certificate: Certificate) -> Markup:
    panels = []
    for name, domain in certificate.statement.program(certificate.cell).domains.items():
        exact = certificate.shown(name)
        if table := outcome_table(domain, exact):
            panels.append(partial(_outcomes_panel, *table))
            continue
        parts = {"": exact.re} if exact.im is None else {"Re ": exact.re, "Im ": exact.im}
        sizes = (abs(x) for part in parts.values() for x in part.flat)
        largest = Fraction(max(sizes, default=0) or 1)
        for index in np.ndindex(exact.shape[:-2]):
            label = name + (f"[{', '.join(map(str, index))}]" if index else "")
            if domain.kind == "gram":
                label = f"W, where {label} = WᵀW"
            elif domain.kind == "channel":
                label = f"Kraus operator {index[-1]} of {name}" + f"[{index[0]}]" * (len(index) > 1)
            draw = _graph_panel if holds_graphs(domain) else _panel
            panels += [partial(draw, lead + label, x[index], largest) for lead, x in parts.items()]
    figures = [panel() for panel in panels[:MOST_PANELS]]
    rest = len(panels) - len(figures)
    return tag("div.panels", figures, tag("p.quiet", f"and {rest:,} more") if rest else "")


def _outcomes_panel(heading: list[str], *rows: list[str]) -> Markup:
    top = tag("tr", (tag("th", label) for label in heading))
    lines = (tag("tr", (tag("td", entry) for entry in row)) for row in rows)
    return tag("figure", tag("table.figures", top, lines))


def _graph_panel(label: str, matrix: np.ndarray, largest: Fraction) -> Markup:
    from conjsearch.report.drawing import can_draw, drawing

    if not can_draw(matrix):
        return _panel(label, matrix, largest)
    edges = " ".join(f"{u}–{v}" for u, v in edges_of(matrix)) or "none"
    forms = {"edges": edges, "graph6": graph6(matrix)}
    listed = tag("dl", ([tag("dt", key), tag("dd", tag("code", x))] for key, x in forms.items()))
    return tag("figure.graph", tag("figcaption", tag("var", label)), drawing(matrix), listed)


def _panel(label: str, array: np.ndarray, largest: Fraction) -> Markup:
    rows = np.atleast_2d(array)
    caption = tag("figcaption", tag("var", label))
    if rows.size > MOST_DRAWN:
        return tag("figure", caption, tag("p.quiet", f"{rows.size:,} entries: too many to draw"))
    width = rows.shape[1] * max((len(numeral(x)) + 2 for x in rows.flat), default=0)
    labelled = width <= LONGEST_LABELLED_ROW and len(rows) <= 20
    lines = (tag("tr", (_entry(x, largest, labelled) for x in line)) for line in rows)
    size = f"--entry:{max(3, min(28, 420 // max(*rows.shape, 1)))}px"
    table = tag("table.heat", lines) if labelled else tag("table.heat.plain", lines, style=size)
    return tag("figure", caption, table)


def _entry(value: Fraction, largest: Fraction, labelled: bool) -> Markup:
    strength = float(abs(value) / largest)
    ink = _POSITIVE if value > 0 else _NEGATIVE
    colour = "".join(f"{round(246 + strength * (channel - 246)):02x}" for channel in ink)
    style = f"background:#{colour}" + ";color:#fff" * (strength > 0.7)
    text = numeral(value).replace("-", "−")
    return tag("td", text, style=style) if labelled else tag("td", style=style, title=text)
