"""Joining the abundances of species to their traits, similarities or tree, by name."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from conjsearch.data import newick
from conjsearch.data.checks import about, as_list, as_weights, listed
from conjsearch.data.communities import Abundances, from_long, from_wide
from conjsearch.data.names import is_unlabelled, lookup
from conjsearch.data.partition import Classes
from conjsearch.data.population import Population
from conjsearch.data.source import Source, load
from conjsearch.data.tables.columns import Choice
from conjsearch.data.tables.layout import HEADING
from conjsearch.data.tables.opening import TableOptions, opened_beside
from conjsearch.data.tables.table import Table
from proofs_check.errors import BadInput


def of_species(
    data: Any,
    reading: TableOptions,
    sites_in: str | None,
    species: Any,
    uses: Mapping[str, Any],
    described: tuple[str, Any],
    form: str,
) -> Population:
    """`described` is --traits, --similarity or --tree, with its value, which may be None."""
    option, given = described
    with about(data):
        table = reading.open(data, species, *uses.values())
    side: Any = None
    with about(given, option):
        if form == "tree":
            side = newick.read(given)
        elif given is not None:
            side = opened_beside(given, reading.dialect, square=form == "square")
    own, theirs = _shared_out(reading, table, side if form != "square" else None)
    label = uses["classes"] if sites_in == "rows" else species
    with about(data):
        if sites_in is None:
            found = from_long(table, own, species, uses)
        else:
            found = from_wide(table, own, sites_in, label)
    rows = np.arange(len(found.species))
    source = Source(rows[:, None])
    if side is not None:
        with about(given, option):
            source, offered = _described(found, side, theirs, form)
            rows = _rows_of(found, source, offered)
            if form not in ("square", "tree"):
                source, rows = _usable(found, source, rows, offered, theirs.missing == "drop")
    return _joined(found, source, rows)


def _shared_out(
    reading: TableOptions, table: Any, traits: Any
) -> tuple[TableOptions, TableOptions]:
    """The options for the abundances, and for the traits. A column's name says where it is."""
    own, theirs = [], []
    for option in reading.choice:
        names = [] if option is None else as_list(option)
        here = [name for name in names if isinstance(table, Table) and table.matching(name)]
        if isinstance(traits, Table):
            there = [name for name in names if name not in here or traits.matching(name)]
        else:
            here, there = names, []
        own.append(here or None)
        theirs.append(there or None)
    # An unrecorded abundance is often 0, and an unrecorded trait hardly ever.
    first, _, second = reading.missing.partition(",")
    return (
        reading._replace(choice=Choice(*own), missing=first),
        reading.beside(choice=Choice(*theirs), missing=second or first.replace("zero", "error")),
    )


def _joined(found: Abundances, source: Source, rows: np.ndarray) -> Population:
    kept = np.flatnonzero(rows >= 0)
    source.notes[:0], source.warnings[:0] = found.notes, found.warnings
    names, sites = [found.species[j] for j in kept], found.sites
    if sites is not None and len(kept) < len(rows):
        sites = _among(sites, rows >= 0)
        if emptied := sorted(set(found.sites.names if found.sites else ()).difference(sites.names)):
            source.warnings.append(f"Left out, since no species remains there: {listed(emptied)}.")
    weights = as_weights(found.totals[kept], len(kept), "the abundances")
    other = found.reference
    reference = None if other is None else as_weights(other[kept], len(kept), "the reference")
    return Population(source, rows[kept], lambda: names, weights, reference, sites)


def _described(
    found: Abundances, table: Any, reading: TableOptions, form: str
) -> tuple[Source, list[str] | None]:
    """What is known of the species, and the names that it goes by, if it has any."""
    if form == "tree":
        return Source(table, notes=list(table.notes)), table.tips
    if not isinstance(table, Table):
        return load(table, reading, form, {}), None
    if form == "square":
        source = load(table, reading, form, {})
        headed = any(column.name for column in table.columns)
        choices = source.row_names() if headed else source.row_names()[:-1]
        source.notes, source.columns = list(table.notes), []
        return source, _best(found, choices)
    labels = [
        j
        for j, column in enumerate(table.columns)
        if j == 0 or HEADING.fullmatch(column.name) or column.kind != "numbers"
    ]
    # Numbers in a first column are names only under a heading that says so, or if they all fit.
    choices = [table.texts(j) for j in labels]
    if table.columns[0].kind == "numbers" and not HEADING.fullmatch(table.columns[0].name or "id"):
        fits = found.named and set(choices[0]).issuperset(found.species)
        labels, choices = (labels, choices) if fits else (labels[1:], choices[1:])
    offered = _best(found, [*choices, *filter(None, [table.index])])
    taken = {j: "names" for j, texts in zip(labels, choices, strict=True) if texts is offered}
    advice = (
        ", or give --missing drop to drop its species, or --drop for the column. Beside a rule for "
        "the abundances, one for the traits comes second, as in --missing zero,drop"
    )
    source = load(table, reading, form, taken, advice)
    worded = [
        table.names[j] for j in labels if j not in taken and table.columns[j].kind != "numbers"
    ]
    if form == "numbers" and worded and not any(reading.choice):
        source.warnings.append(f"Left out as text: {listed(worded)}. --kernel gower uses it.")
    source.notes = [note.replace("Columns used", "Traits used") for note in source.notes]
    return source, offered


def _best(found: Abundances, choices: list[list[str]]) -> list[str] | None:
    """The labels that fit most species. Numbers for places are no labels, unless they fit."""

    def fit(names: list[str]) -> tuple[int, int]:
        return int(np.sum(lookup(found.species, names) >= 0)), len(set(names))

    species = set(found.species)
    choices = [names for names in choices if not is_unlabelled(names) or species == set(names)]
    exact = (names for names in choices if species.issubset(names))
    return next(exact, None) or max(choices, key=fit, default=None)


def _rows_of(found: Abundances, source: Source, offered: list[str] | None) -> np.ndarray:
    """Each species' row in the source, or −1 for one that is absent both there and everywhere."""
    species = found.species
    rows = lookup(species, offered or [])
    if offered is None:
        if not found.ordered or len(source) != len(species):
            raise BadInput(
                f"its rows must be named as the species are: {listed(species, 5)}. "
                f"Without names on both sides, a wide table's {len(species):,} species are "
                f"matched in order, and this has {len(source):,} rows"
            )
        note = f"The species were matched in order to {len(source):,} rows that have no names."
        (source.warnings if found.named else source.notes).append(note)
        return np.arange(len(species))
    present = found.totals > 0 if found.reference is None else found.totals + found.reference > 0
    if lacking := [species[j] for j in np.flatnonzero(present & (rows < 0))]:
        turned = found.sites is not None and (lookup(found.sites.names, offered) >= 0).all()
        hint = "The sites fit instead: give --communities the other way" if turned else "Add them"
        raise BadInput(
            f"nothing is given for the species {listed(lacking, 5)}; the names here are "
            f"{listed(offered, 5)}. {hint}, or correct the names"
        )
    _refuse_conflicts(source, offered, set(rows.tolist()))
    if extra := len(set(offered)) - len(set(rows[rows >= 0].tolist())):
        source.notes.append(f"Described, but not in the table of abundances: {extra:,} species.")
    return rows


def _refuse_conflicts(source: Source, offered: list[str], used: set[int]) -> None:
    """A name may recur, as in a long table, if its traits are the same each time."""
    last = lookup(offered, offered)
    for row in np.flatnonzero(last != np.arange(len(offered))):
        features = source.features
        is_array = isinstance(features, np.ndarray)
        same = is_array and np.array_equal(features[row], features[last[row]], equal_nan=True)
        if last[row] in used and not same:
            raise BadInput(f"{listed([offered[row]])} is described twice, differently; keep one")


def _usable(
    found: Abundances, source: Source, rows: np.ndarray, offered: list[str] | None, drop: bool
) -> tuple[Source, np.ndarray]:
    """One row of traits for each species, so that a repeated one does not move their scale."""
    whole = ~np.isnan(source.features).any(axis=1) if drop else np.ones(len(source), bool)
    if offered:
        whole &= lookup(offered, offered) == np.arange(len(offered))
    if dropped := [found.species[j] for j in np.flatnonzero((rows >= 0) & ~whole[rows])]:
        source.notes.append(f"Dropped for a missing trait: {listed(dropped)}.")
    rows = np.where((rows >= 0) & whole[rows], np.cumsum(whole)[rows] - 1, -1)
    if (rows < 0).all():
        raise BadInput("every species lacks a trait; leave out the emptiest column with --drop")
    return replace(source, features=source.features[whole]), rows


def _among(sites: Classes, kept: np.ndarray) -> Classes:
    places = np.cumsum(kept) - 1
    members = {
        name: (places[rows[kept[rows]]], weights[kept[rows]])
        for name, (rows, weights) in zip(sites.names, sites.members, strict=True)
        if kept[rows].any()
    }
    return Classes(list(members), list(members.values()))
