"""The optimum over a finite domain, from the value at each of its points."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from proofs_check.domains import C, Domain
from proofs_check.exact import discrete
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.expansion import tabulate
from proofs_check.exact.order import in_order
from proofs_check.exact.scalars import Real
from proofs_check.exact.values import Value, each
from proofs_check.exact.work import Imprecise, Undefined, Work
from proofs_check.graph import Node
from proofs_check.optima import Optimum, levels

_FILTERS = (C.REGULAR, C.CONNECTED, C.BIPARTITE)


def optimum(work: Work, of: Optimum, *arguments: Any) -> Value:
    given = dict(zip(of.given, arguments, strict=True))
    stored = work.stored_bits
    work.store(int(of.size), work.max_height)
    values = tabulate(work, of, given) or list(_values(work, of, given))
    work.stored_bits = stored
    if not values:
        raise Undefined("a point at which its expression has a value")
    if all(type(x) is fmpq for x in values):
        work.spend(len(values), max(x.height_bits() for x in values))
        return Value(max(values) if of.sense > 0 else min(values))
    return Value(in_order(work, values, [-1 if of.sense > 0 else 0])[0])


def _values(work: Work, of: Optimum, given: Mapping[Node, Any]) -> Iterator[Real]:
    """At each point where there is one. A batch that holds any doubt is taken point by point."""
    work.spend(int(of.size) * sum(prod(x.domain.shape) for x in of.variables) // 4)
    tables = {name: members(domain) for name, domain, _ in of.variables}
    sizes, batched = [*map(len, tables.values())], of.batched

    def evaluate(nodes: Iterable[Node], places: np.ndarray | int) -> Evaluation | None:
        """None if it is proved that a node has no value."""
        work.spend(20 * len(tables) + len(given))
        rows = zip(tables.items(), np.unravel_index(places, sizes), strict=True)
        point = {x: Value(each(fmpq, table[row, ...].astype(object))) for (x, table), row in rows}
        kept, evaluation = (work.stored_bits, work.decompositions), Evaluation(work, (), point)
        work.decompositions, evaluation.values = {}, dict(given)
        try:
            evaluation.extend(nodes)
        except Undefined:
            work.doubts.clear()
            return None
        finally:  # its memory is soon free again
            work.stored_bits, work.decompositions = kept
            if "identities" in vars(evaluation):  # their allowance is meant for a whole pass
                work.spend(evaluation.identities.words_handled // 4)
        return evaluation

    for start in range(0, prod(sizes), size := batched.size if batched else 1):
        places = np.minimum(start + np.arange(size), prod(sizes) - 1)
        if batched and (found := evaluate(batched.nodes, places)) and not found.unproved:
            yield from found.values[batched.body].re.tolist()
            continue
        for found in filter(None, (evaluate(of.nodes, place) for place in np.unique(places))):
            if found.unproved:
                raise Imprecise(f"at one of its points, {found.unproved[0]}")
            yield found.values[of.body].re.item()


@lru_cache(maxsize=8)
def members(domain: Domain) -> np.ndarray:
    """Every point of a small discrete domain, in integers, along a new first axis."""
    shape, has = domain.member_shape, domain.constraints
    if C.UNIT_LINE_SUMS in has:
        found = np.eye(shape[0], dtype=int)[list(itertools.permutations(range(shape[0])))]
    elif C.HERMITIAN in has:
        checks = [discrete.CHECKS[each] for each in _FILTERS if each in has]
        work = Work(0)  # which they never spend
        graphs = _graphs(shape[0], is_tree=C.ACYCLIC in has)
        found = np.array([a for a in graphs if all(f(work, domain, Value(a)) for f in checks)])
    else:
        found = np.array(list(itertools.product(levels(domain), repeat=prod(shape))))
    stacks = list(itertools.product(range(len(found)), repeat=domain.count or 1))
    return found[stacks].reshape(len(stacks), *domain.shape)


def _graphs(n: int, is_tree: bool) -> Iterator[np.ndarray]:
    """All of them, or those with as many edges as a tree."""
    pairs = list(itertools.combinations(range(n), 2))
    for count in [n - 1] if is_tree else range(len(pairs) + 1):
        for edges in itertools.combinations(pairs, count):
            graph = np.zeros((n, n), int)
            for i, j in edges:
                graph[i, j] = graph[j, i] = 1
            yield graph
