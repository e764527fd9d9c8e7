"""Abundances of species at sites, from a wide or a long table."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from conjsearch.data.checks import Ambiguous, as_reals, listed, shown
from conjsearch.data.features import Features
from conjsearch.data.names import is_unlabelled, near_twins, repeats
from conjsearch.data.population import Classes, columns_taken, count_rows, grouped, per_row
from conjsearch.data.tables import totals
from conjsearch.data.tables.cells import is_number
from conjsearch.data.tables.columns import COUNT, IDENTIFIER, chosen, describe
from conjsearch.data.tables.layout import HEADING
from conjsearch.data.tables.table import Table, TableOptions
from proofs_check.errors import BadInput

_ABOUT_A_ROW = re.compile(
    r"(?i)(year|month|day|date|time|rep(licate)?|lat(itude)?|lon(g|gitude)?|elev(ation)?|altitude"
    r"|depth|area|ph|temp(erature)?|easting|northing|effort|shannon|simpson|utm|numotus)"
    r"([ _.(]\D*)?"
)
_MARK = re.compile(r"(?i)[-x+rp*✓.]?|na|yes|no|present|absent")
_NAMING_OPTIONS = {"rows": "--by", "columns": "--species"}
_SPECIES = re.compile(r"(?i)#?(species|taxon|taxa|otu|asv)([ _.-].*)?")
_SITES = re.compile(r"(?i)(site|plot|station|quadrat|transect|sample|community)s?([ _.-].*)?")


@dataclass
class Abundances:
    species: list[str]
    ordered: bool  # whether the table lists them in an order of the user's
    sites: Classes | None
    totals: np.ndarray  # of each species
    notes: list[str]
    warnings: list[str]
    reference: np.ndarray | None = None

    @property
    def named(self) -> bool:
        """Whether the species have names, and not only numbers for their places."""
        are_places = is_unlabelled(self.species) or is_unlabelled(["0", *self.species])
        return not (self.ordered and are_places)


def from_long(table: Any, options: TableOptions) -> Abundances:
    """A row for each sighting, or for each species at each site."""
    if not isinstance(table, Table):
        raise BadInput("--species names a column, and an array has none; give --communities")
    column = table.find(options.species, "--species")
    taken = columns_taken(table, options)
    counts = [j for j, use in taken.items() if use != "classes"]
    totals.amounts(table, counts, [column, *(j for j in taken if j not in counts)], options)
    names = np.array(table.labels(column, options.missing), object)
    values, complete = per_row(Features(names, table, name_columns=[column]), options)
    complete &= names != ""
    notes = [count_rows(complete), *table.notes]
    values = {use: array[complete] for use, array in values.items()}
    codes, found = pd.factorize(names[complete])
    weights = values.get("weights", np.ones(len(codes)))
    if weights.min() < 0 or not 0 < weights.max() < np.inf:
        raise BadInput("the weights must be finite, not negative, and not all 0")
    weights = weights / weights.max()
    sites = grouped(values["classes"], codes, weights) if "classes" in values else None
    notes.append(f"{len(found):,} species{f' at {len(sites):,} sites' if sites else ''}.")
    warnings = near_twins(found, "species") + near_twins(sites or (), "sites")
    unused = [name for j, name in enumerate(table.names) if j != column and j not in taken]
    notes += [f"Not used: {listed(unused)}."] * bool(unused)
    undecided = chosen(table, options._replace(keep=None), taken | {column: "names"})[1]
    for j in undecided if "weights" not in values else ():
        if COUNT.fullmatch(table.names[j]) and table.columns[j].kind == "numbers":
            name = shown(table.names[j])
            raise Ambiguous(
                f"column {name} is named like an abundance. Give --weights {name} if it is one, "
                f"or --drop {name} to count each row once"
            )
    reference = np.bincount(codes, values["reference"]) if "reference" in values else None
    everywhere = np.bincount(codes, weights)
    return Abundances(found.tolist(), False, sites, everywhere, notes, warnings, reference)


def from_wide(table: Any, options: TableOptions) -> Abundances:
    """A site in each row or in each column."""
    sites_in = str(options.communities)
    label = options.uses.get("classes") if sites_in == "rows" else options.species  # of the rows
    if not isinstance(table, Table):
        array = as_reals(table, "the abundances")
        if array.ndim != 2 or not array.size:
            raise BadInput(f"the abundances must be a table, but their shape is {array.shape}")
        frame = pd.DataFrame(array, copy=False)
        frame.index, frame.columns = frame.index + 1, frame.columns + 1  # type: ignore[operator]
        # An array has no labels, so no totals either.
        table, options = Table.of(frame), options._replace(footer=0)
    left_out, undecided, naming = _roles(table, options, sites_in, label)
    used = [j for j in range(len(table.columns)) if j not in left_out]
    if not used:
        raise BadInput(f"no column of abundances is left: {describe(table, left_out)}")
    counts = totals.amounts(table, used, [] if naming is None else [naming], options)
    across = [table.names[j] for j in used]
    _refuse_summary_column(table, used, undecided, counts, options)
    if naming is None and 0 in undecided and is_unlabelled(table.index or ()):
        _refuse_numbered_rows(table, counts, _NAMING_OPTIONS[sites_in])
    down = table.index or [str(row + 1) for row in range(len(table))]
    if naming is not None:
        down = table.texts(naming)
        if options.missing == "drop":
            counts, down = counts[np.array(down) != ""], [name for name in down if name]
        else:
            table.labels(naming, "keep")  # refuses a row that has no name
    if repeated := repeats(across) or (label is None and repeats(down)):
        raise Ambiguous(
            f"the table repeats {listed(repeated, 5)}. If it has a row for each species at each "
            "site, give --species and --by in place of --communities. To add up the rows that "
            f"share a name, give its column as {_NAMING_OPTIONS[sites_in]}"
        )
    sites, species = (down, across) if sites_in == "rows" else (across, down)
    counts = counts if sites_in == "rows" else counts.T
    unused = {j: reason for j, reason in left_out.items() if j != naming}
    found = _by_site(counts, sites, species, options.missing == "drop")
    found.notes[1:1] = table.notes + [f"Not used: {describe(table, unused)}."] * bool(unused)
    return found


def _roles(
    table: Table, options: TableOptions, sites_in: str, label: Any
) -> tuple[dict[int, str], list[int], int | None]:
    """The columns that hold no abundances, those taken to, and the one that names the rows."""
    naming = None if label is None else table.find(label, _NAMING_OPTIONS[sites_in])
    left_out, undecided = chosen(table, options, {} if naming is None else {naming: "names"})
    labels = [j for j in range(len(table.columns)) if _holds_labels(table, j)]
    left_out |= dict.fromkeys(set(labels).intersection(undecided), "labels")
    undecided = [j for j in undecided if j not in left_out]
    if naming is not None or not is_unlabelled(table.index or ()):
        return left_out, undecided, naming
    own, other = (_SITES, _SPECIES) if sites_in == "rows" else (_SPECIES, _SITES)

    def fitness(j: int) -> tuple[bool, bool]:
        return len(table.columns[j].distinct[0]) == len(table), bool(own.fullmatch(table.names[j]))

    labels = [j for j in labels if left_out.get(j) in ("labels", "not asked for")]
    if (naming := max(labels, key=fitness, default=None)) is None:
        return left_out, undecided, None
    if other.fullmatch(name := table.names[naming]):
        raise Ambiguous(
            f"column {shown(name)} names the rows, so the sites seem not to be in the {sites_in}. "
            f"Give --communities {'columns' if sites_in == 'rows' else 'rows'}, or confirm it "
            f"with {_NAMING_OPTIONS[sites_in]} {shown(name)}"
        )
    return left_out | {naming: "names"}, undecided, naming


def _holds_labels(table: Table, place: int) -> bool:
    column = table.columns[place]
    if place == 0 and not column.name and table.columns[-1].name:
        return True
    if IDENTIFIER.fullmatch(column.name) or HEADING.fullmatch(column.name):
        return True
    # Blanks and marks of presence are a species', and among abundances they are an error.
    return column.kind == "text" and not all(map(_MARK.fullmatch, map(str, column.distinct[0])))


def _refuse_numbered_rows(table: Table, counts: np.ndarray, option: str) -> None:
    """Nothing names the rows, so a first column of whole numbers that all differ may do so."""
    first, name = counts[:, 0].astype(float), table.names[0]
    if is_number(name) or (first % 1).any() or len(np.unique(first)) < max(3, len(first)):
        return
    rising = len(first) > 3 and (np.diff(first) > 0).all()
    if rising or (counts.shape[1] > 1 and not (counts[:, 1:] >= first.min()).any()):
        raise Ambiguous(
            f"column {shown(name)} may number the rows. Give {option} {shown(name)} if so, or "
            f"--keep {shown(name)} if it holds abundances"
        )


def _refuse_summary_column(
    table: Table, used: list[int], undecided: list[int], counts: np.ndarray, options: TableOptions
) -> None:
    names = [table.names[j] for j in used]
    places = [place for place, name in enumerate(names) if _ABOUT_A_ROW.fullmatch(name)]
    places += totals.by_label(names)
    if options.footer is None:
        fractional = np.nan_to_num(counts[:20].astype(float)) % 1 != 0
        if fractional.any(axis=0).mean() <= 1 / 3:  # measurements among counts
            places += np.flatnonzero(fractional.mean(axis=0) > 2 / 3).tolist()
        places += totals.by_value(counts.T, [names])
    for name in (names[place] for place in places if used[place] in undecided):
        raise Ambiguous(
            f"column {shown(name)} seems to describe or sum up its row, and not to count anything. "
            f"Give --drop {shown(name)} if so, or --keep {shown(name)} if it holds abundances"
        )


def _by_site(counts: np.ndarray, sites: list[str], species: list[str], drop: bool) -> Abundances:
    """`counts` has a row for each site. Rows or columns of one name are added up."""
    codes, names = pd.factorize(np.array(species, object))
    complete = ~np.isnan(counts).any(axis=1) if drop else np.ones(len(sites), bool)
    counts = np.ascontiguousarray(counts)
    peak = float(np.nanmax(counts, initial=0))
    members: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for site in np.flatnonzero(complete):
        if (present := np.flatnonzero(counts[site])).size:
            weights = np.divide(counts[site, present], peak, dtype=float)
            members.setdefault(sites[site], []).append((codes[present], weights))
    if not members:
        raise BadInput("no site has all its abundances and one above 0")
    found = {site: _joined(parts) for site, parts in members.items()}
    everywhere = sum(np.bincount(*member, len(names)) for member in found.values())
    notes = [f"{len(members):,} sites and {len(names):,} species: {listed(names, 8)}."]
    if dropped := [site for site, whole in zip(sites, complete, strict=True) if not whole]:
        notes.append(f"Dropped for a missing value: {listed(dropped)}.")
    warnings = near_twins(names, "species") + near_twins(members, "sites")
    if empty := sorted(set(sites).difference(members, dropped)):
        warnings.append(f"Left out, since nothing was found there: {listed(empty)}.")
    return Abundances(names.tolist(), True, found, np.asarray(everywhere), notes, warnings)


def _joined(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    rows, weights = zip(*parts, strict=True)
    return parts[0] if len(parts) == 1 else (np.concatenate(rows), np.concatenate(weights))
