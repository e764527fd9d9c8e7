"""From the domains that a statement declares to their classes."""

from collections.abc import Mapping

from conjsearch.sets import correlations, graphs, stochastic  # noqa: F401 (they import the rest)
from conjsearch.sets.base import CLASSES, ArraySet
from proofs_check.domains import Domain


def set_of(domain: Domain) -> ArraySet:
    if domain.kind not in CLASSES:
        raise NotImplementedError(f"no class in conjsearch.sets has name={domain.kind!r}")
    return CLASSES[domain.kind](domain)


def sets_of(domains: Mapping[str, Domain]) -> dict[str, ArraySet]:
    return {name: set_of(domain) for name, domain in domains.items()}
