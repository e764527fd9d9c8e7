"""What must hold of every set. The examples come from the declarations, so a new set is covered."""

import subprocess
import sys
from fractions import Fraction

import jax
import numpy as np
import pytest

from conjsearch.sets import rationals
from conjsearch.sets.base import CLASSES
from conjsearch.sets.charts import Bend, needs_alternate, to_coordinates, to_points
from conjsearch.sets.floats import adjoint
from conjsearch.sets.lattices import FINEST, Decimals, Multiples
from conjsearch.sets.layout import dimension, families
from conjsearch.sets.rationals import approximate, to_floats, why_outside
from conjsearch.sets.registry import set_of
from conjsearch.sets.snapping import RoundingPlan, faithful_plans
from proofs_check.domains import SETS, C
from proofs_check.language import Statement

pytestmark = pytest.mark.usefixtures("float64")

STARTS = 64  # a full turn of the portfolio, which holds every kind of start


def examples(name, size=4):
    """The set plain, with each kind of rank, and as a stack with all its other options."""
    declared = SETS[name]
    sizes = [size, size - 1][: 2 if declared.arguments == "*" else len(declared.arguments)]
    arguments = ["-1/3", "pi"][: declared.bound_arguments] + [str(n) for n in sizes]
    options = declared.options.split()
    flags = [f"{option}=True" for option in options if option != "rank"]
    variants = [[], [*flags, "count=2"]] + [["rank=3"], [*flags, "rank=2"]] * ("rank" in options)
    return [f"{name}({', '.join(arguments + variant)})" for variant in variants]


EXAMPLES = [text for name in SETS for text in examples(name)]
every_set = pytest.mark.parametrize("text", EXAMPLES)


def program_of(text):
    statement = Statement({"claim": "0 <= 1", "variables": {"X": text}})
    return statement.program(statement.cells[0])


def set_named(text):
    return set_of(program_of(text).domains["X"])


def near(a, b, tolerance=1e-9):
    return np.abs(a - b).max() <= tolerance * max(np.abs(b).max(), 1)


def least(a):
    return np.linalg.eigvalsh(a).min() / max(np.abs(a).max(), 1)


# The definitions once more, in floats. A constraint with no line here has only its exact check.
MEETS = {
    C.NONNEGATIVE: lambda a: a.min() >= -1e-12 * np.abs(a).max(),
    C.POSITIVE: lambda a: a.min() > 0,
    C.UNIT_SUM: lambda a: near(a.sum(), 1),
    C.UNIT_LINE_SUMS: lambda a: near(a.sum(0), 1) and near(a.sum(1), 1),
    C.HERMITIAN: lambda a: near(a, adjoint(a), 1e-12),
    C.PSD: lambda a: least(a) > -1e-12,
    C.DEFINITE: lambda a: least(a / np.outer(*[np.abs(np.diag(a)) ** 0.5 + 1e-150] * 2)) > 0,
    C.BELOW_IDENTITY: lambda a: least(np.eye(len(a)) - a) > -1e-12,
    C.UNIT_TRACE: lambda a: near(np.trace(a), 1),
    C.UNIT_DIAGONAL: lambda a: near(np.diag(a), 1),
    C.ZERO_DIAGONAL: lambda a: not np.diag(a).any(),
    C.METRIC: lambda a: (
        (a[:, None] <= (a[:, :, None] + a) * (1 + 1e-12)).all() and (a + np.eye(len(a))).min() > 0
    ),
    C.UNIT_COLUMNS: lambda a: near(np.linalg.norm(a, axis=0), 1),
    C.ORTHONORMAL_COLUMNS: lambda a: near(adjoint(a) @ a, np.eye(a.shape[1])),
    C.SUM_TO_IDENTITY: lambda a: near(a.sum(0), np.eye(a.shape[-1])),
}


def float_faults(domain, array):
    members = np.reshape(array, (-1, *domain.member_shape))
    faults = [c for c in domain.constraints & MEETS.keys() if not all(map(MEETS[c], members))]
    if domain.bounds and not near(array, np.clip(array, *map(approximate, domain.bounds)), 1e-12):
        faults.append(C.BOUNDED)
    if domain.rank and np.linalg.matrix_rank(members, rtol=1e-10).max() > domain.rank:
        faults.append("rank")
    return faults


def rounded(within, array):
    return faithful_plans({"X": within}, {"X": array})["X"].snap()


def assert_member(within, array):
    assert (array.shape, np.iscomplexobj(array)) == (within.domain.shape, within.complex)
    assert float_faults(within.domain, array) == []
    exact = rounded(within, array)
    assert exact is not None and why_outside(within.domain, exact) is None
    assert near(to_floats(exact), array)


def typical(within, seed=0, size=1.0, sign=0):
    rng = np.random.default_rng(seed)
    members = [within.typical(rng, size, sign) for _ in range(within.domain.count or 1)]
    return np.reshape(members, within.domain.shape)


@pytest.fixture(scope="module")
def starts(draw):
    with jax.enable_x64(True):
        points = draw({f"v{i}": text for i, text in enumerate(EXAMPLES)}, STARTS)[1]
    # A frame of whole numbers, or with a symmetry, may be singular, and then has no point.
    finite = ([a for a in points[f"v{i}"] if np.isfinite(a).all()] for i in range(len(EXAMPLES)))
    return dict(zip(EXAMPLES, finite, strict=True))


def test_each_declared_set_has_one_class(monkeypatch):
    assert CLASSES.keys() == SETS.keys()
    monkeypatch.delitem(CLASSES, "density")
    with pytest.raises(NotImplementedError, match="density"):
        set_named("density(2)")


def test_planning_loads_neither_jax_nor_the_rounding():
    code = "import sys, conjsearch.sets.layout; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"jax", "flint", "conjsearch.sets.lattices"}.isdisjoint(loaded)


@every_set
def test_every_kind_of_start_is_a_member(starts, text):
    assert len(starts[text]) >= 0.75 * STARTS
    within = set_named(text)
    for array in starts[text]:
        assert_member(within, array)


@every_set
def test_typical_samples_are_members(text):
    within = set_named(text)
    for size, sign in [(1.0, 0), (0.01, 1), (100.0, -1)]:
        assert_member(within, typical(within, 0, size, sign))


@every_set
def test_each_way_of_rounding_gives_a_member_nearby(starts, text):
    within = set_named(text)
    for array in [typical(within), *starts[text][:12]]:
        for factored in (False, True):
            exact = RoundingPlan.of(within, array, Decimals(9), factored=factored).snap()
            assert exact is not None and near(to_floats(exact), array, 1e-4)
            coarse = RoundingPlan.of(within, array, Multiples(6), factored=factored).snap()
            assert coarse is None or float_faults(within.domain, to_floats(coarse)) == []


@every_set
def test_the_inverse_chart_returns_members_and_finds_one_near_other_points(starts, text):
    within, rng = set_named(text), np.random.default_rng(0)
    inside = [typical(within), *starts[text]]
    noise = rng.normal(size=within.domain.shape)
    nearby = [array + 1e-7 * np.abs(array).max() * noise for array in inside[:16]]
    names = [f"x{i}" for i in range(len(inside) + len(nearby) + 2)]
    point = dict(zip(names, [*inside, *nearby, 5 * noise, 0 * noise], strict=True))
    layout = families(dict.fromkeys(names, within.domain), "square")
    for bend in (None, Bend(1e-3, needs_alternate(layout))):
        x = to_coordinates(layout, point, approximate, bend)
        assert x.shape == (dimension(layout),) and np.isfinite(x).all()
        back = np.asarray(jax.jit(lambda x, b=bend: to_points(layout, x, approximate, b)[0])(x))
        assert all(map(near, back, inside))
        assert all(near(a, b, 1e-4) for a, b in zip(back[len(inside) :], nearby, strict=False))
        assert [float_faults(within.domain, array) for array in back[-2:]] == [[], []]


@every_set
def test_the_declared_facts_hold(starts, text):
    program = program_of(text)
    facts = program.bindings["X"].facts
    for array in starts[text]:
        a = adjoint(array) @ array if program.domains["X"].stores_factor else array
        assert not facts.real or np.isrealobj(a)
        assert not facts.nonnegative or MEETS[C.NONNEGATIVE](a)
        assert not facts.hermitian or MEETS[C.HERMITIAN](a)
        assert not facts.psd or MEETS[C.PSD](a)
        assert not facts.unit_diagonal or near(np.einsum("...ii->...i", a), 1)
        assert not facts.rank or np.linalg.matrix_rank(a, rtol=1e-10).max() <= facts.rank


@every_set
def test_what_breaks_a_constraint_is_refused(text):
    within = set_named(text)
    member, refused = rounded(within, typical(within)), set()
    first = (np.arange(member.re.size) == 0).reshape(member.shape).astype(object)
    spoilt = [member.re * 9, -member.re, member.re * 0, member.re * (1 - first)]
    spoilt += [member.re + 50 * np.roll(first, shift) for shift in (0, 1)]
    for real in spoilt:
        exact = rationals.Exact(real, member.im)
        if faults := float_faults(within.domain, to_floats(exact)):
            assert why_outside(within.domain, exact) is not None
            refused.update(faults)
    assert refused >= within.domain.constraints & MEETS.keys()


@every_set
def test_the_symmetries_that_a_set_claims_keep_it(text):
    within = set_named(text)
    array, rng = typical(within), np.random.default_rng(1)
    assert within.mirrored == (C.HERMITIAN in within.domain.constraints)
    assert_member(within.closure(), array)
    if within.is_cone:
        assert_member(within, 70 * array)
    if within.rotates:
        left, right = (np.linalg.qr(rng.normal(size=(n, n)))[0] for n in (4, within.shape[-1]))
        if len(within.shape) > 1:
            array = (right if within.shape[-2] == len(right) else left).T @ array
        assert_member(within, array @ right)


@every_set
def test_each_move_gives_a_member_or_nothing(starts, text):
    """A move in floats is then rounded, as in a shrink."""
    within = set_named(text)
    for array in starts[text][:16]:
        named = np.ones(array.shape, bool)
        moves = [within.regraded(array, 0.5), within.sparsified(array, 0.1)]
        moves += [within.resized(array, np.sqrt), within.sparse_around(array, named, True)]
        for moved in moves:
            exact = RoundingPlan.of(within, within.normalise(moved), FINEST).snap()
            assert exact is None or why_outside(within.domain, exact) is None
    larger = set_named(examples(within.name, 6)[examples(within.name).index(text)])
    corner = rounded(within, typical(within))
    for diagonal, scale in [(False, 1), (True, 1), (False, 10)]:
        if padded := larger.padded(corner, diagonal, scale):
            assert float_faults(larger.domain, to_floats(padded)) == []
    part = typical(larger)[tuple(map(slice, within.domain.shape))]
    exact = rounded(within, within.normalise(part))
    assert exact is None or why_outside(within.domain, exact) is None


@every_set
def test_an_edit_of_one_entry_keeps_the_equations(text):
    within = set_named(text).changed(count=None)
    member = rounded(within, typical(within))
    if within.edits_entries and not within.rank:
        member.re.flat[1] += Fraction(1, 10**6) * (1 if member.re.flat[1] < 0 else -1)
        within.restore(member)
        assert why_outside(within.domain, member) is None
