"""Computing each measure that was asked for, and gathering them into tables."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from conjsearch.data import means
from conjsearch.data.checks import NotApplicable, listed
from conjsearch.data.kernels.recipe import KernelChoice
from conjsearch.data.partition import MEASURES, Classes, partition, vendi_by_class
from conjsearch.data.population import Population
from conjsearch.data.result import Scores
from conjsearch.data.system import System
from proofs_check.errors import BadInput

SCORES = ("lcr", "vendi")
UNITS = {"nats": 1.0, "bits": math.log(2)}
# In multiply-adds: a second or two each, since small eigenproblems make less use of a processor.
_QUICK_OVERALL = 3e10
_QUICK_BY_CLASS = 1e10


@dataclass(frozen=True)
class Request:
    orders: list[float]
    scores: list[str]
    quick_only: bool  # whether a slow Vendi score is left out
    eigen: int
    ordinariness: bool
    unit: str | None  # of entropy; None for effective numbers

    def from_logs(self, logs: np.ndarray) -> np.ndarray:
        return means.exp(logs) if self.unit is None else logs / UNITS[self.unit] + 0.0

    def from_numbers(self, numbers: np.ndarray) -> np.ndarray:
        return numbers if self.unit is None else self.from_logs(np.log(numbers))


def scored(
    population: Population, found: KernelChoice, size: int, request: Request, mixable: bool
) -> Scores:
    """Of the first `size` elements. `mixable` says if a mixture of their features has a meaning."""
    source, orders = population.source, request.orders
    problems = list(source.warnings)
    names = population.names() if request.eigen or request.ordinariness else []
    parts, classes, elements = [], [], []
    for rate, kernel in found.kernels.items():
        system = System(kernel, found.places, population.weights)
        part = _scores(system, request, problems)
        if population.classes is not None:
            overall, rows = _by_class(system, population.classes, request, problems)
            part |= overall
            classes.append(rows.assign(k=rate)[["k", *rows.columns]])
        if population.reference is not None:
            entropies = system.against(population.reference, orders)
            part |= {name: request.from_logs(logs) for name, logs in entropies.items()}
        if request.eigen:
            numeric = mixable and source.features.dtype != object
            own = System(kernel, found.places[:size], population.weights[:size])
            mixed = source.features[population.rows[:size]] if numeric else None
            part["eigen"] = [_eigen_elements(own, request.eigen, names, mixed)] * len(orders)
        if request.ordinariness:
            values = np.exp(system.log_ordinariness[found.places[:size]])
            columns = {
                "element": names,
                "weight": population.weights[:size],
                "ordinariness": values,
            }
            elements.append(pd.DataFrame({"k": rate} | columns))
        parts.append(pd.DataFrame({"q": orders, "k": rate} | part))

    table = Scores(_stacked(parts))
    table.classes = _stacked(classes) if classes else None
    table.elements = _stacked(elements) if elements else None
    notes = found.notes + [f"Values are entropies, in {request.unit}."] * bool(request.unit)
    table.attrs = {
        "columns": source.columns,
        "notes": notes,
        "warnings": list(dict.fromkeys(problems)),
        "unit": request.unit,
        "middle_k": found.chosen,
    }
    return table


def _stacked(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]


def _wants_vendi(
    request: Request, cost: float, quick: float, what: str, problems: list[str]
) -> bool:
    if request.quick_only and cost > quick:
        problems.append(
            f"No Vendi score {what}, which is slow with so many species. "
            "--scores lcr,vendi computes it."
        )
        return False
    return "vendi" in request.scores


def _scores(system: System, request: Request, problems: list[str]) -> dict[str, Any]:
    orders = request.orders
    cost = system.kernel.spectral_cost(int(np.count_nonzero(system.weights)))
    with_vendi = _wants_vendi(request, cost, _QUICK_OVERALL, "overall", problems)
    # The Vendi score first, so that a job too large for it is refused before any work.
    wanted = {"vendi": system.vendi} if with_vendi else {}
    wanted |= {"lcr": system.lcr} if "lcr" in request.scores else {}
    values = {name: np.full(len(orders), np.nan) for name in SCORES}
    reasons = []
    for name, score in wanted.items():
        try:
            values[name] = request.from_numbers(score(orders))
        except NotApplicable as reason:
            reasons.append(f"{reason}.")
            continue
        if (lost := np.compress(np.isnan(values[name]), orders)).size:
            problems.append(
                f"No Vendi score where it is left blank at q = {listed(lost.tolist())}: it depends "
                "on eigenvalues too small to resolve in float64. A larger k separates them."
            )
    if len(reasons) == len(wanted):
        raise BadInput(" And ".join(reasons))
    problems += [reason[0].upper() + reason[1:] for reason in reasons]
    return values


def _by_class(
    system: System, classes: Classes, request: Request, problems: list[str]
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The columns that the classes add to the table, and a row for each order and class."""
    orders, shape = request.orders, (len(request.orders), len(classes.names))
    try:
        overall, each = map(request.from_logs, partition(system, classes, orders))
    except NotApplicable as reason:
        problems.append(f"{reason}.")
        each = np.full((*shape, len(MEASURES)), np.nan)
        overall = each[:, 0]
    vendi = np.full(shape, np.nan)
    sizes = (min(len(rows), len(system.kernel)) for rows, _ in classes.members)
    cost = sum(map(system.kernel.spectral_cost, sizes))
    if _wants_vendi(request, cost, _QUICK_BY_CLASS, "for each site", problems):
        vendi = request.from_numbers(vendi_by_class(system, classes, orders, problems))
    keys = ("weight", *MEASURES, "vendi")
    values = np.dstack([np.broadcast_to(classes.shares, shape), each, vendi])
    nested = []
    for together, rows in zip(overall.tolist(), values.tolist(), strict=True):
        records = (dict(zip(keys, row, strict=True)) for row in rows)
        by_name = dict(zip(classes.names, records, strict=True))
        nested.append(dict(zip(MEASURES, together, strict=True)) | {"classes": by_name})
    labels = {"q": np.repeat(orders, shape[1]), "class": classes.names * shape[0]}
    tidy = pd.DataFrame(labels | dict(zip(keys, values.reshape(-1, len(keys)).T, strict=True)))
    return dict(zip(MEASURES, overall.T, strict=True)) | {"partition": nested}, tidy


def _eigen_elements(
    system: System, count: int, names: list[str], features: np.ndarray | None
) -> list[dict[str, Any]]:
    found = system.eigen_elements(count, features)
    for entry in found:
        rows = np.argsort(-np.abs(entry["loadings"]), kind="stable")[:3]
        entry["rows"] = [names[row] for row in rows]
    return found
