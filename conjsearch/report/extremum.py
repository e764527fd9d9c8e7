"""A run of `maximize` or `minimize` in words: its account, and its parts of the HTML page."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction

import numpy as np

from conjsearch.advice import describe as describe_claim
from conjsearch.advice.cells import entrywise_note
from conjsearch.outcomes import Ending, Status
from conjsearch.report.account import effort_text, shell_path, troubles, wrapped
from conjsearch.report.markup import Content, tag
from conjsearch.report.statement import statement_section
from conjsearch.report.summits import Ascents, Summit
from conjsearch.report.unproved import has_searched_optimum
from conjsearch.report.witness import how_to_use, pictures
from conjsearch.sets.rationals import entries, partwise
from conjsearch.statements.quantities import Aim, Quantity
from conjsearch.witness.display import as_text
from conjsearch.witness.trends import Trend
from proofs_check.certificate import Certificate
from proofs_check.certificates.box import Approximate
from proofs_check.errors import printable
from proofs_check.exact import Exact

DIGITS = 14  # of a value that is shown
MOST_ROWS = 60  # of the table in an account
_SHORT = 3  # digits; a fraction with a longer denominator is shown as a decimal
_WORDS = {
    Aim.MAXIMIZE: ("largest", "maximum", "supremum", "above", "at least"),
    Aim.MINIMIZE: ("least", "minimum", "infimum", "below", "at most"),
}


@dataclass(frozen=True)
class Abridged(Certificate):
    """For a reader, with decimals in place of long fractions."""

    def shown(self, name: str) -> Exact:
        short = np.frompyfunc(lambda x: Approximate(x) if _is_long(x) else x, 1, 1)
        return partwise(short, self.point[name])

    @property
    def remark(self) -> str:
        return "Entries with ... are decimals for fractions, which the certificate has exactly."


def describe(quantity: Quantity) -> str:
    """The statement as it was understood."""
    claim = printable(f"{'Claim':<10} {quantity.claim}")
    aim = printable(f"{quantity.aim.capitalize():<10} {quantity.expression}")
    return describe_claim(quantity).replace(claim, aim, 1).replace("\nFor all ", "\nOver    ", 1)


def account(run: Ascents) -> str:
    headline, *notes = _findings(run)
    paragraphs = [headline]
    if best := run.best:
        paragraphs.append(textwrap.indent(as_text(_readable(best), brief=True), "  "))
    paragraphs += [wrapped(*notes), _text_table([*_rows(run)])]
    if best:
        paragraphs.append(f"Check it with:\n  conjsearch verify {shell_path(run.directory)}")
    paragraphs += troubles(run)
    return "\n\n".join(filter(None, [*paragraphs, f"Run saved in {shell_path(run.directory)}"]))


def sections(run: Ascents) -> Iterator[Content]:
    """Those of the page between its title and how to repeat the run."""
    headline, *notes = _findings(run)
    best, rows = run.best, [*_rows(run)]
    state = "" if run.ended in (Ending.STARTS, Ending.TIME) else f"The run's state: {run.ended}."
    words = tag("div", tag("p", headline), (tag("p.quiet", n) for n in [*notes, state] if n))
    banner = "div.verdict" if best else "div.verdict.is-inconclusive"
    yield tag(banner, tag("strong", _value_text(best) if best else "No value"), words)
    yield statement_section(run.statement)
    if rows:
        lines = (tag("tr", (tag("td" if i else "th", x) for x in r)) for i, r in enumerate(rows))
        yield tag("section", tag("h2", "By cell"), tag("div.scroll", tag("table.figures", lines)))
    if best:
        point, label = _readable(best), best.certificate.cell.label
        heading = tag("h2", "Point", tag("span.quiet", f" at {label}") if label else "")
        yield tag("section.witness", heading, pictures(point), how_to_use(point, best.path))


def _findings(run: Ascents) -> list[str]:
    """The headline, and then what a reader needs in order to weigh it."""
    effort, cause = effort_text(run, run.total.starts), run.record.diagnosis
    if run.best and not run.total.starts:  # a given point, or the checks of a chunk were cut short
        effort = f"{run.record.seconds:,.1f} s, before any start was recorded"
    reading = f", {note}" if (note := entrywise_note(run.statement)) else ""
    causes = [printable(f"The likely cause: {cause}.")] if cause else []
    if not (best := run.best):
        return [f"NO VALUE was certified, after {effort}.", _why_none(run), *causes]
    extreme, optimum, bound, side, limit = _WORDS[best.aim]
    where = f" at {best.certificate.cell.label}" if len(run.by_cell) > 1 else ""
    notes = [f"REACHED {_value_text(best)}{where}, in exact arithmetic, after {effort}{reading}."]
    if best.trend is Trend.UNBOUNDED:
        notes.append(
            f"The expression seems unbounded {side}: this is only where the search stopped."
        )
    else:
        notes.append(
            f"So the {bound} is {limit} that. It is the {extreme} value found, "
            f"and not proved to be the {optimum}."
        )
    if best.trend is Trend.APPROACHED:
        notes.append(
            f"There may be no {optimum}: the value still improves towards a limit "
            "that no point seems to reach."
        )
    if best.guess and best.trend is not Trend.UNBOUNDED:
        notes.append(f"A guess from its digits, not proved: {best.guess}.")
    if missing := len(run.by_cell) - len(run.summits):
        notes += [f"No value was certified in {missing:,} of {len(run.by_cell):,} cells.", *causes]
    if run.enumerated:
        cells = (
            ""
            if len(run.by_cell) == 1
            else f" in {len(run.enumerated):,} of {len(run.by_cell):,} cells"
        )
        notes.append(f"The domain was enumerated{cells}: in floats, no point is better.")
    return notes


def _why_none(run: Ascents) -> str:
    total = run.total
    if not total.starts:
        return "No start finished. Compiling comes first: allow more --time."
    if total.tested and has_searched_optimum(run.statement):
        return "Floats gave values, but no bound on an inner optimum was proved to confirm one."
    if total.tested:
        return "Floats gave values, but no exact point near them was proved to meet the hypotheses."
    if total.obstacle is Status.INFEASIBLE:
        return "No start met the assumptions. That does not prove that no point meets them."
    return "No start gave the expression a value."


def _value_text(summit: Summit) -> str:
    """Exactly if that is short, and otherwise rounded to the side that is proved."""
    rounding = ROUND_FLOOR if summit.aim is Aim.MAXIMIZE else ROUND_CEILING
    rounded = f"{Context(DIGITS, rounding).create_decimal(Decimal(summit.value)):g}"
    return rounded if summit.exact is None else str(summit.exact)


def _is_long(number: Fraction) -> bool:
    return number.denominator >= 10**_SHORT


def _readable(summit: Summit) -> Certificate:
    found = summit.certificate
    numbers = (x for array in found.point.values() for x in entries(array))
    if type(found) is Certificate and any(map(_is_long, numbers)):
        return Abridged(found.statement, found.cell, found.point)
    return found


def _rows(run: Ascents) -> Iterator[tuple[str, ...]]:
    """A heading and a row for each cell, if there are several."""
    if len(run.by_cell) > 1:
        yield "cell", "starts", "reached", "not proved"
        for number, (cell, tally) in enumerate(zip(run.statement.cells, run.by_cell, strict=True)):
            value, remarks = "-", []
            if summit := run.summits.get(number):
                trend, value = run.trend(summit), _value_text(summit)
                remarks += [f"guess: {summit.guess}"] * bool(summit.guess)
                remarks += [f"seems {'only ' * (trend is Trend.APPROACHED)}{trend}"] * bool(trend)
            yield cell.label, f"{tally.starts:,}", value, "; ".join(remarks)


def _text_table(rows: list[tuple[str, ...]]) -> str:
    shown = rows[: MOST_ROWS + 1]
    if not any(remark for *_, remark in shown[1:]):
        shown = [(*row[:-1], "") for row in shown]
    a, b, c = (max((len(row[i]) for row in shown), default=0) for i in range(3))
    lines = [f"  {cell:<{a}}  {n:>{b}}  {value:<{c}}  {rest}" for cell, n, value, rest in shown]
    if more := len(rows) - len(shown):
        lines.append(f"  and {more:,} more, in summary.json")
    return "\n".join(map(str.rstrip, lines))
