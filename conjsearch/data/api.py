"""`diversity`: from data to a table of scores."""

import math
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from conjsearch.data.checks import about, as_list, shown
from conjsearch.data.kernels.definitions import KernelOptions, kernel_named
from conjsearch.data.measures import Request, scored
from conjsearch.data.names import as_names
from conjsearch.data.population import of_rows
from conjsearch.data.resources import require_square
from conjsearch.data.result import Scores, check_plot_path
from conjsearch.data.similarities import refuse_matrix, similarities_of
from conjsearch.data.species import of_species
from conjsearch.data.tables.table import TableOptions
from proofs_check.errors import BadInput

_MISSING = ("error", "drop", "zero", "keep")


class DiversityWarning(UserWarning):
    """A score has no value on this data, or the data may not have been used as it was meant."""


def diversity(
    data: Any,
    q: Any = (0, 1, 2, math.inf),
    k: Any = None,
    *,
    kernel: str | Callable[[Any, Any], Any] | None = None,
    half_distance: Any = None,
    scores: str | Sequence[str] | None = None,
    weights: Any = None,
    by: Any = None,
    communities: str | None = None,
    species: str | None = None,
    traits: Any = None,
    similarity: Any = None,
    tree: str | os.PathLike[str] | None = None,
    reference: Any = None,
    against: Any = None,
    eigen: int = 0,
    ordinariness: bool = False,
    entropy: str | None = None,
    sweep: bool = False,
    plot: str | os.PathLike[str] | None = None,
    columns: Any = None,
    drop: Any = None,
    keep: Any = None,
    missing: str = "error",
    standardize: bool = False,
    header: bool | None = None,
    footer: int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    device: str = "auto",
) -> Scores:
    """LCR and Vendi scores of `data`, as a DataFrame with a row for each k and q.

    data: a path, DataFrame or array, with a row per element, or else of communities.
    q, k: a number or several. Without k, the middle of the non-trivial range is chosen.
    kernel: "exp" (the default), "rmsd", "rbf", "inverse", "cosine", "gower", "bray-curtis",
        "jaccard", "tanimoto", "taxonomy", "identity" (Hill numbers), "precomputed", "distances",
        or a function of two elements, which may then be any objects.
    half_distance: the distance at which similarity is 1/2, in place of k.
    scores: "lcr", "vendi" or both. One that does not apply is NaN, with a warning that says why.
        The default is both, but for communities the Vendi score only where it is quick.
    weights, by, reference: a column, a file, a value per row, or a Series or dict by row name.
        `by` adds the partition by class. `reference` adds cross and relative entropy against
        other weights, as `against` does against a second data set.
    communities: "rows" or "columns", for a table of abundances that has a site in each.
    species: the column that names them, in a table with a row for each species at each site.
    traits, similarity, tree: the species' features, their matrix Z or their Newick tree, by name.
    eigen: how many leading eigen-elements to add.
    ordinariness: whether to give each element's, Zp, in `result.elements`.
    entropy: "bits" or "nats", for entropies in place of effective numbers.
    sweep, plot: vary k over the non-trivial range; the path of a figure to write.
    columns, drop, keep: exactly the features; columns to leave out; doubtful columns to use.
    missing: "error", "drop" (the row), "zero", or "keep" (Gower skips it, and NA is a name).
    standardize: give each feature mean 0 and variance 1 over the rows first.
    header, footer, sep, decimal, sheet: how to read a file that does not settle it by itself.
    device: "auto", "cpu" or "gpu", for the distance kernels.

    `result.classes` has a row for each class or site, k and q. `result.attrs` holds "columns"
    (the features), "notes" (what was done) and "warnings".
    """
    by_species = communities is not None or species is not None
    request = Request(q, scores, eigen, ordinariness, entropy)
    if plot is not None:
        check_plot_path(plot)
    described = _described(traits, similarity, tree, by_species)
    name = _kernel(kernel, described[0], by_species, k is not None or half_distance is not None)
    kernel_options = KernelOptions(name, k, half_distance, sweep, standardize, device)
    kernel_options.refuse("--against", against is not None and kernel_options.form != "numbers")
    if reference is not None and against is not None:
        raise BadInput("--reference and --against each give what to compare with; use only one")
    uses = {"classes": by, "weights": weights, "reference": reference}
    uses = {use: given for use, given in uses.items() if given is not None}
    layout, missing = (header, sep, decimal, sheet, footer), _missing(missing, traits is not None)
    table_options = TableOptions(*layout, columns, drop, keep, missing, uses, communities, species)

    if by_species:
        _check_communities(table_options, against)
        population = of_species(data, table_options, described, kernel_options.form)
    else:
        population = of_rows(data, table_options, name, kernel_options.form)
    if kernel is None and kernel_options.is_radial:
        refuse_matrix(population.features.as_matrix())
    with about(described[1]):
        if against is not None:
            population.compare_with(against, table_options)
        similarities = similarities_of(population, kernel_options)
    table = scored(population, similarities, request)
    for problem in table.attrs["warnings"]:
        warnings.warn(problem, DiversityWarning, stacklevel=2)
    if plot is not None:
        table.figure.savefig(plot, dpi=150)
    if sweep:
        table.show_figure()
    return table


def similarity_matrix(data: Any, options: KernelOptions) -> Any:
    """`cs.similarity` of concrete data."""
    if len(options.rates or ()) > 1:
        raise BadInput(f"one matrix has one k; got {shown(options.rates)}")
    population = of_rows(data, TableOptions(), options.kernel, options.form)
    require_square(len(population.rows), 3, "the similarity matrix", "cs.diversity, or ")
    found = similarities_of(population, options)
    (only,) = found.kernels.values()
    matrix = only.dense()
    if (np.diff(found.places) != 1).any():
        matrix = matrix[np.ix_(found.places, found.places)]
    for problem in population.features.warnings:
        warnings.warn(problem, DiversityWarning, stacklevel=3)
    if population.features.table is None:
        return matrix
    table = pd.DataFrame(matrix, names := population.names(), names, copy=False)
    if isinstance(data, pd.DataFrame) and names == as_names(data.index):
        table.index = table.columns = data.index
    table.attrs["notes"] = population.features.notes + found.notes
    return table


def read_features(
    data: Any,
    *,
    columns: Any = None,
    drop: Any = None,
    keep: Any = None,
    missing: str = "error",
    header: bool | None = None,
    footer: int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """The features that `diversity` would measure, given the same options for reading.

    `result.attrs["notes"]` says which columns were left out, and why.
    """
    missing = _missing(missing, False)
    options = TableOptions(header, sep, decimal, sheet, footer, columns, drop, keep, missing)
    features = of_rows(data, options, "exp", "numbers").features
    frame = pd.DataFrame(np.array(features.values), columns=features.columns or None)
    frame.attrs["notes"] = features.notes
    return frame


def _missing(missing: Any, with_traits: bool) -> str:
    rules = as_list(missing)
    if not 0 < len(rules) <= 1 + with_traits or not set(rules) <= set(_MISSING):
        raise BadInput(
            f"--missing must be one of {', '.join(_MISSING)}, or with --traits one for the "
            f"abundances and one for the traits; got {shown(missing)}"
        )
    return ",".join(rules)


def _described(traits: Any, similarity: Any, tree: Any, by_species: bool) -> tuple[str, Any]:
    options = {"--traits": traits, "--similarity": similarity, "--tree": tree}
    given = [(option, value) for option, value in options.items() if value is not None]
    if len(given) > 1:
        raise BadInput(f"{given[0][0]} and {given[1][0]} each say how alike species are; give one")
    if given and not by_species:
        raise BadInput(
            f"{given[0][0]} describes the species in a table of abundances. Give --communities "
            "rows or columns for a wide table, or --species COLUMN for a long one"
        )
    return given[0] if given else ("", None)


def _kernel(kernel: Any, option: str, by_species: bool, rated: bool) -> Any:
    """Which kernel is meant. `option` describes the species, and `rated` is whether k was given."""
    name = None if kernel is None else kernel_named(kernel)
    if not by_species or option == "--traits":
        return name or "exp"
    if option == "--tree" and (name is None or (name == "exp" and rated)):
        return "tree"
    if option == "--similarity" and name in (None, "precomputed", "distances"):
        return name or "precomputed"
    if not option and name in (None, "identity") and not rated:
        return "identity"
    advice = {
        "--tree": "leave it out; with --k or --half-distance, similarity is exp(-k d)",
        "--similarity": "leave it out, or give --kernel distances if the matrix holds distances",
    }.get(option, "give the species' features with --traits FILE")
    given = f"the kernel {shown(kernel)}" if kernel else "a value of k"
    raise BadInput(f"{given} does not apply to {option or 'abundances alone'}; {advice}")


def _check_communities(options: TableOptions, against: Any) -> None:
    if (communities := options.communities) not in (None, "rows", "columns"):
        raise BadInput(
            f"--communities says where the sites are: rows or columns; got {shown(communities)}"
        )
    if against is not None:
        raise BadInput("--against compares tables of features; for a long table give --reference")
    unused = {
        "--weights": options.uses.get("weights"),
        "--reference": options.uses.get("reference"),
        "--species": options.species if communities == "rows" else None,
        "--by": options.uses.get("classes") if communities == "columns" else None,
    }
    for option, value in unused.items() if communities else ():
        if value is not None:
            raise BadInput(
                f"{option} does not apply to --communities {communities}. For a table with a row "
                "for each species at each site, give --species without --communities"
            )
