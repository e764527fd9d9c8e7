"""Joining the abundances of species to their traits, similarities or tree, by name."""

from dataclasses import replace
from typing import Any

import numpy as np

from conjsearch.data import newick
from conjsearch.data.checks import about, as_list, as_weights, listed
from conjsearch.data.communities import Abundances, from_long, from_wide
from conjsearch.data.features import Features, load
from conjsearch.data.names import is_unlabelled, lookup
from conjsearch.data.population import Population
from conjsearch.data.tables.files import opened, opened_beside
from conjsearch.data.tables.layout import HEADING
from conjsearch.data.tables.table import Table, TableOptions
from proofs_check.errors import BadInput


def of_species(
    data: Any, options: TableOptions, described: tuple[str, Any], form: str
) -> Population:
    """`described` is --traits, --similarity or --tree, with its value, which may be None."""
    option, given = described
    with about(data):
        table = opened(data, options)
    side: Any = None
    with about(given, option):
        if form == "tree":
            side = newick.read(given)
        elif given is not None:
            side = opened_beside(given, options, square=form == "square")
    own, theirs = _shared_out(options, table, side if form != "square" else None)
    with about(data):
        found = from_wide(table, own) if options.communities else from_long(table, own)
    rows = np.arange(len(found.species))
    features = Features(rows[:, None])
    if side is not None:
        with about(given, option):
            features, offered = _described(found, side, theirs, form)
            rows = _rows_of(found, features, offered)
            if form not in ("square", "tree"):
                features, rows = _usable(found, features, rows, offered, theirs.missing == "drop")
    return _joined(found, features, rows)


def _shared_out(options: TableOptions, table: Any, traits: Any) -> tuple[TableOptions, ...]:
    """The options for the abundances, and for the traits. A column's name says where it is."""
    own: dict[str, Any] = {}
    theirs: dict[str, Any] = {}
    for option, given in options.choices.items():
        names = [] if given is None else as_list(given)
        here = [name for name in names if isinstance(table, Table) and table.matching(name)]
        if isinstance(traits, Table):
            there = [name for name in names if name not in here or traits.matching(name)]
        else:
            here, there = names, []
        own[option], theirs[option] = here or None, there or None
    # An unrecorded abundance is often 0, and an unrecorded trait hardly ever.
    first, _, second = options.missing.partition(",")
    own["missing"], theirs["missing"] = first, second or first.replace("zero", "error")
    return options._replace(**own), options.beside(**theirs)


def _joined(found: Abundances, features: Features, rows: np.ndarray) -> Population:
    """Without the species whose row among the features is −1."""
    kept = np.flatnonzero(rows >= 0)
    features.notes[:0], features.warnings[:0] = found.notes, found.warnings
    names, sites = [found.species[j] for j in kept], found.sites
    if found.sites is not None and len(kept) < len(rows):
        sites, places = {}, np.cumsum(rows >= 0) - 1
        for site, (own, counts) in found.sites.items():
            if (stays := rows[own] >= 0).any():
                sites[site] = places[own[stays]], counts[stays]
        if empty := sorted(found.sites.keys() - sites.keys()):
            features.warnings.append(f"Left out, since no species remains there: {listed(empty)}.")
    weights = as_weights(found.totals[kept], len(kept), "the abundances")
    other = found.reference
    reference = None if other is None else as_weights(other[kept], len(kept), "the reference")
    return Population(
        features, rows[kept], lambda: names, weights, reference, sites, of_species=True
    )


def _described(
    found: Abundances, table: Any, options: TableOptions, form: str
) -> tuple[Features, list[str] | None]:
    """What is known of the species, and the names that it goes by, if it has any."""
    if form == "tree":
        return Features(table, notes=list(table.notes)), table.tips
    if not isinstance(table, Table):
        return load(table, options, form, {}), None
    if form == "square":
        features = load(table, options, form, {})
        headed = any(column.name for column in table.columns)
        choices = features.row_names() if headed else features.row_names()[:-1]
        features.notes, features.columns = list(table.notes), []
        return features, _best(found, choices)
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
    features = load(table, options, form, taken, advice)
    worded = [
        table.names[j] for j in labels if j not in taken and table.columns[j].kind != "numbers"
    ]
    if form == "numbers" and worded and not any(options.choices.values()):
        features.warnings.append(f"Left out as text: {listed(worded)}. --kernel gower uses it.")
    features.notes = [note.replace("Columns used", "Traits used") for note in features.notes]
    return features, offered


def _best(found: Abundances, choices: list[list[str]]) -> list[str] | None:
    """The labels that fit most species. Numbers for places are no labels, unless they fit."""

    def fit(names: list[str]) -> tuple[int, int]:
        return int(np.sum(lookup(found.species, names) >= 0)), len(set(names))

    species = set(found.species)
    choices = [names for names in choices if not is_unlabelled(names) or species == set(names)]
    exact = (names for names in choices if species.issubset(names))
    return next(exact, None) or max(choices, key=fit, default=None)


def _rows_of(found: Abundances, features: Features, offered: list[str] | None) -> np.ndarray:
    """Each species' row in the features, or −1 for one that is absent both there and everywhere."""
    species = found.species
    rows = lookup(species, offered or [])
    if offered is None:
        if not found.ordered or len(features) != len(species):
            raise BadInput(
                f"its rows must be named as the species are: {listed(species, 5)}. "
                f"Without names on both sides, a wide table's {len(species):,} species are "
                f"matched in order, and this has {len(features):,} rows"
            )
        note = f"The species were matched in order to {len(features):,} rows that have no names."
        (features.warnings if found.named else features.notes).append(note)
        return np.arange(len(species))
    present = found.totals > 0 if found.reference is None else found.totals + found.reference > 0
    if lacking := [species[j] for j in np.flatnonzero(present & (rows < 0))]:
        turned = found.sites is not None and (lookup(list(found.sites), offered) >= 0).all()
        hint = "The sites fit instead: give --communities the other way" if turned else "Add them"
        raise BadInput(
            f"nothing is given for the species {listed(lacking, 5)}; the names here are "
            f"{listed(offered, 5)}. {hint}, or correct the names"
        )
    _refuse_conflicts(features, offered, set(rows.tolist()))
    if extra := len(set(offered)) - len(set(rows[rows >= 0].tolist())):
        features.notes.append(f"Described, but not in the table of abundances: {extra:,} species.")
    return rows


def _refuse_conflicts(features: Features, offered: list[str], used: set[int]) -> None:
    """A name may recur, as in a long table, if its traits are the same each time."""
    last = lookup(offered, offered)
    for row in np.flatnonzero(last != np.arange(len(offered))):
        values = features.values
        is_array = isinstance(values, np.ndarray)
        same = is_array and np.array_equal(values[row], values[last[row]], equal_nan=True)
        if last[row] in used and not same:
            raise BadInput(f"{listed([offered[row]])} is described twice, differently; keep one")


def _usable(
    found: Abundances, features: Features, rows: np.ndarray, offered: list[str] | None, drop: bool
) -> tuple[Features, np.ndarray]:
    """One row of traits for each species, so that a repeated one does not move their scale."""
    whole = ~np.isnan(features.values).any(axis=1) if drop else np.ones(len(features), bool)
    if offered:
        whole &= lookup(offered, offered) == np.arange(len(offered))
    if dropped := [found.species[j] for j in np.flatnonzero((rows >= 0) & ~whole[rows])]:
        features.notes.append(f"Dropped for a missing trait: {listed(dropped)}.")
    rows = np.where((rows >= 0) & whole[rows], np.cumsum(whole)[rows] - 1, -1)
    if (rows < 0).all():
        raise BadInput("every species lacks a trait; leave out the emptiest column with --drop")
    return replace(features, values=features.values[whole]), rows
