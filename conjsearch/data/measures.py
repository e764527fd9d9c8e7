"""Computing each measure that was asked for, and gathering them into tables."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from conjsearch.data import means
from conjsearch.data.checks import NotApplicable, as_list, as_orders, listed, shown
from conjsearch.data.kernels.kernel import Kernel
from conjsearch.data.partition import MEASURES, Partition
from conjsearch.data.population import Classes, Population
from conjsearch.data.result import Scores
from conjsearch.data.similarities import Similarities
from proofs_check.errors import BadInput

SCORES = ("lcr", "vendi")
UNITS = {"nats": 1.0, "bits": math.log(2)}
# In multiply-adds: a second or two each, since small eigenproblems make less use of a processor.
_QUICK_OVERALL = 3e10
_QUICK_BY_CLASS = 1e10


class Request:
    """The measures that the user has asked for."""

    def __init__(self, q: Any, scores: Any, eigen: Any, ordinariness: bool, unit: Any) -> None:
        self.scores = list(SCORES) if scores is None else as_list(scores)
        if not self.scores or not set(self.scores) <= set(SCORES):
            raise BadInput(f"scores must be lcr, vendi or both; got {shown(scores)}")
        if not isinstance(eigen, int | np.integer) or eigen < 0:
            raise BadInput(f"eigen must be a whole number from 0 up; got {shown(eigen)}")
        if unit not in (None, *UNITS):
            raise BadInput(f"the unit of entropy must be bits or nats; got {shown(unit)}")
        self.orders, self.eigen, self.ordinariness = as_orders(q), int(eigen), ordinariness
        self.unit = unit  # of entropy; None for effective numbers
        self.scores_by_name = scores is not None

    def from_logs(self, logs: np.ndarray) -> np.ndarray:
        return means.exp(logs) if self.unit is None else logs / UNITS[self.unit] + 0.0

    def from_numbers(self, numbers: np.ndarray) -> np.ndarray:
        return numbers if self.unit is None else self.from_logs(np.log(numbers))


def scored(population: Population, similarities: Similarities, request: Request) -> Scores:
    features, orders = population.features, request.orders
    problems = list(features.warnings)
    names = population.names() if request.eigen or request.ordinariness else []
    scores, classes, elements = [], [], []
    for k, kernel in similarities.kernels.items():
        scorer = _Scorer(population, kernel, similarities.places, request, problems)
        columns = {"q": orders, "k": k} | scorer.both_scores()
        if population.classes is not None:
            overall, each = scorer.by_class(population.classes)
            columns |= overall
            classes.append({"k": k} | each)
        if population.reference is not None:
            columns |= scorer.against(population.reference)
        if request.eigen:
            columns["eigen"] = [scorer.eigen_elements(names)] * len(orders)
        if request.ordinariness:
            values = np.exp(scorer.log_ordinariness[similarities.places[: len(names)]])
            own = {"element": names, "weight": population.weights, "ordinariness": values}
            elements.append({"k": k} | own)
        scores.append(columns)

    table = Scores(_stacked(scores))
    table.classes, table.elements = _stacked(classes), _stacked(elements)
    unit_note = [f"Values are entropies, in {request.unit}."] if request.unit else []
    table.attrs = {
        "columns": features.columns,
        "notes": features.notes + similarities.notes + unit_note,
        "warnings": list(dict.fromkeys(problems)),
        "unit": request.unit,
        "middle_k": similarities.middle_k,
    }
    return table


def _stacked(parts: list[dict[str, Any]]) -> pd.DataFrame | None:
    frames = list(map(pd.DataFrame, parts))
    return pd.concat(frames, ignore_index=True) if len(frames) > 1 else next(iter(frames), None)


@dataclass(frozen=True)
class _Scorer:
    """The measures at one k. Each gives columns of a table."""

    population: Population
    kernel: Kernel
    places: np.ndarray  # of each row among the kernel's elements
    request: Request
    problems: list[str]  # the warnings so far

    def merged(self, row_weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.places[: len(row_weights)], row_weights, len(self.kernel))

    @cached_property
    def weights(self) -> np.ndarray:
        return self.merged(self.population.weights)

    @cached_property
    def log_ordinariness(self) -> np.ndarray:
        return self.kernel.log_times(self.weights)

    def _wants_vendi(self, sizes: list[int], quick: float, what: str) -> bool:
        """Communities get a slow one only if it was asked for by name."""
        optional = self.population.of_species and not self.request.scores_by_name
        if optional and sum(map(self.kernel.spectral_cost, sizes)) > quick:
            self.problems.append(
                f"No Vendi score {what}, which is slow with so many species. "
                "--scores lcr,vendi computes it."
            )
            return False
        return "vendi" in self.request.scores

    def _score(self, name: str) -> np.ndarray:
        orders = self.request.orders
        if name == "lcr":
            return means.exp(means.entropies(self.log_ordinariness, self.weights, orders))
        scores = self.kernel.vendi(self.weights, orders)
        if lost := np.compress(np.isnan(scores), orders).tolist():
            self.problems.append(
                f"No Vendi score where it is left blank at q = {listed(lost)}: it depends on "
                "eigenvalues too small to resolve in float64. A larger k separates them."
            )
        return scores

    def both_scores(self) -> dict[str, Any]:
        # The Vendi score first, so that a job too large for it is refused before any work.
        size = int(np.count_nonzero(self.weights))
        wanted = ["vendi"] if self._wants_vendi([size], _QUICK_OVERALL, "overall") else []
        wanted += ["lcr"] if "lcr" in self.request.scores else []
        columns: dict[str, Any] = dict.fromkeys(SCORES, np.nan)
        reasons = []
        for name in wanted:
            try:
                columns[name] = self.request.from_numbers(self._score(name))
            except NotApplicable as reason:
                reasons.append(f"{reason}.")
        if len(reasons) == len(wanted):
            raise BadInput(" And ".join(reasons))
        self.problems.extend(reason[0].upper() + reason[1:] for reason in reasons)
        return columns

    def against(self, reference: np.ndarray) -> dict[str, Any]:
        """Cross and relative diversity, against other weights of the rows."""
        orders, present = self.request.orders, self.weights > 0
        other = self.kernel.log_times(self.merged(reference))[present]
        ratios = self.log_ordinariness[present] - other
        cross = means.entropies(other, self.weights[present], orders)
        relative = means.log_means(ratios, self.weights[present], [q - 1 for q in orders])
        return {
            "cross": self.request.from_logs(cross),
            "relative": self.request.from_logs(relative),
        }

    def by_class(self, classes: Classes) -> tuple[dict[str, Any], dict[str, Any]]:
        """With a row for each order, and with one for each order and class."""
        request, count = self.request, len(classes)
        partition = Partition(self.kernel, self.places, list(classes.values()), request.orders)
        keys = ("weight", *MEASURES, "vendi")
        overall = np.full((len(request.orders), len(MEASURES)), np.nan)
        values = np.full((len(request.orders), count, len(keys)), np.nan)
        values[..., 0] = partition.shares
        try:
            logs = partition.log_measures(self.log_ordinariness)
            overall, values[..., 1:-1] = map(request.from_logs, logs)
        except NotApplicable as reason:
            self.problems.append(f"{reason}.")
        if self._wants_vendi(partition.sizes, _QUICK_BY_CLASS, "for each site"):
            values[..., -1] = request.from_numbers(partition.vendi())
            if lacking := np.isnan(values[..., -1]).any(axis=0).sum():
                self.problems.append(
                    f"{lacking:,} of the classes lack a Vendi score where it is left blank: their "
                    "Z is not symmetric and positive semidefinite, or float64 cannot resolve the "
                    "score."
                )
        nested = []
        for together, rows in zip(overall.tolist(), values.tolist(), strict=True):
            records = (dict(zip(keys, row, strict=True)) for row in rows)
            by_name = dict(zip(classes, records, strict=True))
            nested.append(dict(zip(MEASURES, together, strict=True)) | {"classes": by_name})
        tidy = {"q": np.repeat(request.orders, count), "class": list(classes) * len(overall)}
        tidy |= zip(keys, values.reshape(-1, len(keys)).T, strict=True)
        return dict(zip(MEASURES, overall.T, strict=True)) | {"partition": nested}, tidy

    def eigen_elements(self, names: list[str]) -> list[dict[str, Any]]:
        """The leading eigenvalues, each with its unit eigenvector over the rows.

        An eigen-element is the sum of the rows' features, each times its loading and √p, scaled
        so that those coefficients have absolute sum 1.
        """
        kernel, weights = self.kernel.on_support(self.weights)
        kernel.require_psd()
        values, vectors = kernel.leading(weights, min(self.request.eigen, len(kernel)))
        features = self.population.features
        mixable = features.values[self.population.rows[: len(names)]] if features.numeric else None
        per_weight = np.zeros(len(self.kernel))
        root, found = np.sqrt(self.population.weights), []
        for value, vector in zip(values, vectors.T, strict=True):
            if value <= 1e-12 * values[0]:
                break
            per_weight[self.weights > 0] = vector / np.sqrt(weights)
            loadings = per_weight[self.places[: len(names)]] * root
            loadings *= np.sign(loadings[np.abs(loadings).argmax()])
            entry = {"eigenvalue": float(value), "loadings": loadings}
            if mixable is not None:
                mix = loadings * root
                entry["element"] = np.einsum("i,ij->j", mix / np.abs(mix).sum(), mixable)
            heaviest = np.argsort(-np.abs(loadings), kind="stable")[:3]
            found.append(entry | {"rows": [names[row] for row in heaviest]})
        return found
