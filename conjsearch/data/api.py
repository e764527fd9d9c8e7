"""`diversity`: from data to a table of scores."""

import math
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from conjsearch.data import similarity
from conjsearch.data.checks import NotApplicable, as_list, as_orders, listed, shown
from conjsearch.data.columns import Choice
from conjsearch.data.elements import Elements, load, load_like, of_objects
from conjsearch.data.files import Dialect
from conjsearch.data.means import MEASURES
from conjsearch.data.system import System
from proofs_check.errors import BadInput

SCORES = ("lcr", "vendi")


class DiversityWarning(UserWarning):
    """A score has no value on this data, or a column of numbers was not used."""


def diversity(
    data: Any,
    q: Any = (0, 1, 2, math.inf),
    k: Any = None,
    *,
    kernel: str | Callable[[Any, Any], Any] | None = None,
    scores: str | Sequence[str] = SCORES,
    weights: Any = None,
    by: Any = None,
    reference: Any = None,
    against: Any = None,
    eigen: int = 0,
    sweep: bool = False,
    plot: str | os.PathLike[str] | None = None,
    columns: Any = None,
    drop: Any = None,
    keep: Any = None,
    standardize: bool = False,
    header: bool | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """LCR and Vendi scores of `data`, as a table with a row for each k and q.

    data: a path, DataFrame or array, with a row per element.
    q, k: a number or several. Without k, the middle of the non-trivial range is chosen.
    kernel: "exp" (the default), "rmsd", "inverse", "cosine", "identity" (Hill numbers),
        "precomputed", "distances", or a function of two elements, which may then be any objects.
    scores: "lcr", "vendi" or both. One that does not apply is NaN, with a warning that says why.
    weights, by, reference: a column, a file, a value per row, or a Series or dict by row name.
        `by` adds the partition by class. `reference` adds cross and relative entropy against
        other weights, as `against` does against a second data set.
    eigen: how many leading eigen-elements to add.
    sweep, plot: vary k over the non-trivial range; the path of a figure to write.
    columns, drop, keep: exactly the features; columns to leave out; ID-like columns to use.
    standardize: give each feature mean 0 and variance 1 first.
    header, sep, decimal, sheet: how to read a file that does not settle it by itself.
    device: "auto", "cpu" or "gpu", for the distance kernels.

    `result.attrs` holds "columns" (the features), "notes" (what was done) and "warnings".
    """
    orders, wanted = as_orders(q), as_list(scores)
    if not wanted or not set(wanted) <= set(SCORES):
        raise BadInput(f"scores must be lcr, vendi or both; got {shown(scores)}")
    if device not in ("auto", "cpu", "gpu"):
        raise BadInput(f"the device must be auto, cpu or gpu; got {shown(device)}")
    if not isinstance(eigen, int | np.integer) or eigen < 0:
        raise BadInput(f"eigen must be a whole number from 0 up; got {shown(eigen)}")
    if plot is not None:
        from conjsearch.data import figure

        figure.check_target(plot)
    function = kernel if callable(kernel) else similarity.kernel_name(kernel)
    _refuse_conflicts(function, k, sweep, standardize, reference, against, device)

    dialect = Dialect(header, sep, decimal, sheet)
    uses = {"classes": by, "weights": weights, "reference": reference}
    objects = callable(function) and _holds_objects(data)
    square, nominal = function in similarity.SQUARE, function == "identity"
    if objects:
        elements = of_objects(data)
    else:
        elements = load(data, dialect, Choice(columns, drop, keep), uses, square, nominal)
    features, notes = elements.features, [f"{len(elements):,} rows.", *elements.notes]
    if kernel is None:
        similarity.refuse_matrix(elements.as_matrix())
    own = elements.weights(weights, "weights")
    other = None if reference is None else elements.weights(reference, "reference")
    classes = None if by is None else elements.classes(by)
    if against is not None:
        more = list(against) if objects else load_like(against, dialect, elements)
        features = features + more if objects else np.concatenate([features, more])
        other = np.repeat([0, 1 / len(more)], [len(own), len(more)])
        own = np.pad(own, (0, len(more)))
        notes.append(f"Compared with {len(more):,} other rows.")
    if standardize:
        features = similarity.standardized(features, own)
        notes.append("Each column was standardised.")
    elif similarity.has_rate(function):
        notes += similarity.swamping(features, elements.columns)

    if similarity.has_rate(function):
        found = similarity.radial(str(function), features, own, k, sweep, device)
    elif function == "distances":
        found = similarity.of_distances(features, k)
    else:
        found = similarity.fixed(function, features)
    drawn = None if objects or square or nominal else elements.features
    parts, problems = [], list(elements.warnings)
    for rate, similarities in found.kernels.items():
        system = System(similarities, found.places, own)
        part = _scores(system, orders, wanted, problems)
        if classes is not None:
            part |= _partition(system.partition(*classes, orders))
        if other is not None:
            part |= system.against(other, orders)
        if eigen:
            part["eigen"] = [_eigen_elements(system, eigen, elements, drawn)] * len(orders)
        parts.append(pd.DataFrame({"q": orders, "k": rate} | part))

    table = pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]
    problems = list(dict.fromkeys(problems))
    table.attrs = {"columns": elements.columns, "notes": notes + found.notes, "warnings": problems}
    for problem in problems:
        warnings.warn(problem, DiversityWarning, stacklevel=2)
    if plot is not None:
        figure.draw(table, found.chosen, plot)
    return table


def read_features(
    data: Any, *, columns: Any = None, drop: Any = None, keep: Any = None, **dialect: Any
) -> pd.DataFrame:
    """The features that `diversity` would measure, given the same options for reading.

    `result.attrs["notes"]` says which columns were left out, and why.
    """
    elements = load(data, Dialect(**dialect), Choice(columns, drop, keep), {})
    frame = pd.DataFrame(elements.features, columns=elements.columns or None)
    frame.attrs["notes"] = elements.notes
    return frame


def _refuse_conflicts(
    kernel: Any, k: Any, sweep: bool, standardize: bool, reference: Any, against: Any, device: str
) -> None:
    name = "a similarity function" if callable(kernel) else f"--kernel {kernel}"
    unused = {}
    if not similarity.has_rate(kernel):
        unused = {"--sweep": sweep, "--device gpu": device == "gpu"}
        unused["--k"] = k is not None and kernel != "distances"
    if kernel in (*similarity.SQUARE, "identity"):
        unused |= {"--standardize": standardize, "--against": against is not None}
    for option, given in unused.items():
        if given:
            raise BadInput(f"{option} does not apply to {name}; leave one of them out")
    if reference is not None and against is not None:
        raise BadInput("--reference and --against each give what to compare with; use only one")


def _holds_objects(data: Any) -> bool:
    """Whether a similarity function should get the elements as they are, not as rows of a table."""
    if isinstance(data, np.ndarray):
        return data.size > 0 and (data.ndim != 2 or data.dtype.kind not in "biuf")
    return isinstance(data, list | tuple | pd.Series) and len(data) > 0


def _scores(
    system: System, orders: list[float], wanted: Sequence[str], problems: list[str]
) -> dict[str, Any]:
    values = {name: np.full(len(orders), np.nan) for name in SCORES}
    reasons = []
    # The Vendi score first, so that a job too large for it is refused before any work.
    for name, score in (("vendi", system.vendi), ("lcr", system.lcr)):
        try:
            if name in wanted:
                values[name] = score(orders)
        except NotApplicable as reason:
            reasons.append(f"{reason}.")
            continue
        if name in wanted and (lost := np.compress(np.isnan(values[name]), orders)).size:
            problems.append(
                f"No Vendi score where it is left blank at q = {listed(lost.tolist())}: it depends "
                "on eigenvalues too small to resolve in float64. A larger k separates them."
            )
    if len(reasons) == len(set(wanted)):
        raise BadInput(" And ".join(reasons))
    problems += [reason[0].upper() + reason[1:] for reason in reasons]
    return values


def _partition(partitions: list[dict[str, Any]]) -> dict[str, Any]:
    overall = {name: [partition[name] for partition in partitions] for name in MEASURES}
    return overall | {"partition": partitions}


def _eigen_elements(
    system: System, count: int, elements: Elements, features: np.ndarray | None
) -> list[dict[str, Any]]:
    size = len(elements)
    own = System(system.kernel, system.places[:size], system.row_weights[:size])
    names = next((n for n in elements.row_names() if len(set(n)) == size), None)
    found = own.eigen_elements(count, features)
    for entry in found:
        rows = np.argsort(-np.abs(entry["loadings"]), kind="stable")[:3].tolist()
        entry["rows"] = [names[row] if names else str(row + 1) for row in rows]
    return found
