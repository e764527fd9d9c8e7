"""The arguments of the discrete sets: which are allowed, and which leave no member."""

from proofs_check.domains import Domain
from proofs_check.language.builder import integer
from proofs_check.language.messages import Fault

MAX_BOUND = 10**15  # floats hold every integer up to here, and every difference of two


def check_domain(domain: Domain) -> None:
    for bound in domain.bounds or ():
        if abs(integer(bound, "a bound of `integer`")) > MAX_BOUND:
            raise Fault("the bounds of `integer` must lie between -10**15 and 10**15.")
    if (degree := domain.option("regular")) is not None and (why := _obstacle(domain, degree)):
        raise Fault(f"this domain is empty: {why}. In a grid, drop such cells with `where`.")


def _obstacle(domain: Domain, degree: int) -> str:
    """Why no graph is regular of this degree. Otherwise some circulant is a member."""
    n = domain.member_shape[0]
    if degree >= n:
        return f"`regular` must be below the number of vertices, {n}"
    if n * degree % 2:
        return f"degrees have an even sum, and {n} vertices of degree {degree} do not"
    if domain.option("connected") and degree < min(2, n - 1):
        return f"no connected graph has {n} vertices of degree {degree}"
    if domain.option("bipartite") and degree and (n % 2 or 2 * degree > n):
        return f"a bipartite graph of degree {degree} has two equal sides of {degree} or more"
    return ""
