"""What must hold of every set. The examples come from the declarations, so a new set is covered."""

import functools
import itertools
import subprocess
import sys
from fractions import Fraction
from unittest import mock

import jax
import jaxlib
import numpy as np
import pytest

from conjsearch.sets import rationals
from conjsearch.sets.base import CLASSES, set_of
from conjsearch.sets.charts import Bend, needs_alternate, to_coordinates, to_points
from conjsearch.sets.discrete import DICE, Kind, MoveInput
from conjsearch.sets.floats import adjoint
from conjsearch.sets.lattices import Decimals, Multiples
from conjsearch.sets.layout import dimension, families
from conjsearch.sets.rationals import approximate, to_floats, why_outside
from conjsearch.sets.snapping import RoundingPlan, faithful_plans
from proofs_check.domains import SETS, C
from proofs_check.language import Statement

pytestmark = pytest.mark.usefixtures("float64")

STARTS = 64  # a full turn of the portfolio, which holds every kind of start

# Compiling is most of the work here, and each program runs once.
OPTIONS = {"xla_backend_optimization_level": 0, "xla_cpu_parallel_codegen_split_count": 1}
OPTIONS |= {"xla_cpu_use_fusion_emitters": False} if jaxlib.__version__.startswith("0.10.") else {}
quick_jit = functools.partial(jax.jit, compiler_options=OPTIONS)


def examples(name, size=4):
    """The set plain, with each kind of rank, and as a stack with all its other options."""
    declared, size = SETS[name], size - (name == "channel")  # whose entries grow as the 4th power
    sizes = [size, size - 1][: 2 if declared.arguments == "*" else len(declared.arguments)]
    bounds = ["-3", "40"] if C.INTEGRAL in declared.constraints else ["-1/3", "pi"]
    arguments = bounds[: declared.bound_arguments] + [str(n) for n in sizes]
    options = declared.options.split()
    flags = [
        f"{option}={2 if option in ('kraus', 'regular') else True}"
        for option in options
        if option != "rank"
    ]
    variants = [[], [*flags, "count=2"]] + [["rank=3"], [*flags, "rank=2"]] * ("rank" in options)
    return [f"{name}({', '.join(arguments + variant)})" for variant in variants]


EXAMPLES = [text for name in SETS for text in examples(name)]
every_set = pytest.mark.parametrize("text", EXAMPLES)


def program_of(text):
    statement = Statement({"claim": "0 <= 1", "variables": {"X": text}})
    return statement.program(statement.cells[0])


def set_named(text):
    return set_of(program_of(text).domains["X"])


def larger_than(text):
    name = text.partition("(")[0]
    return set_named(examples(name, 6)[examples(name).index(text)])


def near(a, b, tolerance=1e-9):
    return np.abs(a - b).max() <= tolerance * max(np.abs(b).max(), 1)


def least(a):
    return np.linalg.eigvalsh(a).min() / max(np.abs(a).max(), 1)


def minors(a, principal=False):
    a = a / (np.abs(a).max() or 1)
    for size in range(1, len(a) + 1):
        subsets = np.array([*itertools.combinations(range(len(a)), size)])
        values = np.linalg.det(a[subsets[:, None, :, None], subsets[None, :, None, :]])
        yield from values.diagonal() if principal else values.flat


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
    C.UNIT_LENGTH: lambda a: near(np.linalg.norm(a), 1),
    C.UNIT_COLUMNS: lambda a: near(np.linalg.norm(a, axis=0), 1),
    C.ORTHONORMAL_COLUMNS: lambda a: near(adjoint(a) @ a, np.eye(a.shape[1])),
    C.SUM_TO_IDENTITY: lambda a: near(a.sum(0), np.eye(a.shape[-1])),
    C.UNIT_ROW_SUMS: lambda a: near(a.sum(1), 1),
    C.TRACE_PRESERVING: lambda a: near((adjoint(a) @ a).sum(0), np.eye(a.shape[-1])),
    C.CONTRACTION: lambda a: np.linalg.norm(a, 2) < 1 + 1e-12,
    C.NORMAL: lambda a: near(a @ adjoint(a), adjoint(a) @ a),
    C.M_MATRIX: lambda a: (
        (a <= np.diag(np.diag(a))).all() and min(minors(a, principal=True)) > -1e-12
    ),
    C.TOTALLY_NONNEGATIVE: lambda a: min(minors(a)) > -1e-12,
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
def starts_of(draw):
    @functools.cache
    def starts_of(name):
        texts = examples(name)
        with mock.patch("jax.jit", quick_jit):
            points = draw({f"v{i}": text for i, text in enumerate(texts)}, STARTS)[1]
        return {text: points[f"v{i}"] for i, text in enumerate(texts)}

    return starts_of


@pytest.fixture
def starts(starts_of, text):
    # A frame of whole numbers, or with a symmetry, may be singular, and then has no point.
    return [a for a in starts_of(text.partition("(")[0])[text] if np.isfinite(a).all()]


@pytest.fixture
def share(text):
    """Exact work is slow, so the examples of a set take the kinds of start in turn."""
    texts = examples(text.partition("(")[0])
    return slice(texts.index(text), None, len(texts))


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
def test_every_kind_of_start_is_a_member(starts, share, text):
    assert len(starts) >= 0.75 * STARTS
    within = set_named(text)
    assert float_faults(within.domain, starts) == []
    for array in starts[share]:
        assert_member(within, array)


def test_starts_reach_the_extreme_members(starts_of):
    def finite(name):
        return np.nan_to_num(starts_of(name)[examples(name)[0]])

    sizes = np.linalg.svdvals(finite("contraction"))
    assert np.isclose(sizes, 1).any() and np.isclose(sizes[sizes[:, 0] > 0], 0).any()
    assert {*(abs(np.linalg.eigvals(finite("normal")).imag) > 1e-3).sum(axis=1)} == {0, 2, 4}
    assert 0 < min(filter(None, np.linalg.cond(finite("m_matrix")) ** -1.0)) < 1e-5
    positive = [a for a in finite("totally_nonnegative") if a.min() > 1e-3 * a.max()]
    assert any(abs(np.linalg.det(a[2:, :2] / a.max())) < 1e-15 for a in positive)
    assert {*np.linalg.matrix_rank(finite("channel").reshape(-1, 6, 6), 1e-4)} >= {2, 6}


@every_set
def test_typical_samples_are_members(text):
    within = set_named(text)
    for size, sign in [(1.0, 0), (0.01, 1), (100.0, -1)]:
        assert_member(within, typical(within, 0, size, sign))


@every_set
def test_each_way_of_rounding_gives_a_member_nearby(starts, share, text):
    within = set_named(text)
    for array in [typical(within), *starts[:12][share]]:
        for cutoff in (None, 0):
            exact = RoundingPlan.of(within, array, Decimals(9), cutoff).snap()
            assert exact is not None and near(to_floats(exact), array, 1e-4)
            coarse = RoundingPlan.of(within, array, Multiples(6), cutoff).snap()
            assert coarse is None or float_faults(within.domain, to_floats(coarse)) == []


@every_set
def test_the_inverse_chart_returns_members_and_finds_one_near_other_points(starts, text):
    within, rng = set_named(text), np.random.default_rng(0)
    inside = [typical(within), *starts]
    noise = rng.normal(size=within.domain.shape)
    nearby = [array + 1e-7 * np.abs(array).max() * noise for array in inside[:16]]
    names = [f"x{i}" for i in range(len(inside) + len(nearby) + 2)]
    point = dict(zip(names, [*inside, *nearby, 5 * noise, 0 * noise], strict=True))
    layout = families(dict.fromkeys(names, within.domain), "square")
    bends = None, Bend(1e-3, needs_alternate(layout))
    xs = [to_coordinates(layout, point, approximate, bend) for bend in bends]
    assert np.shape(xs) == (2, dimension(layout)) and np.isfinite(xs).all()

    def charted(xs):
        with jax.disable_jit():  # as the search traces it
            return [to_points(layout, x, approximate, b)[0] for x, b in zip(xs, bends, strict=True)]

    for back in jax.device_get(quick_jit(charted)(xs)):
        assert all(map(near, back, inside))
        assert all(near(a, b, 1e-4) for a, b in zip(back[len(inside) :], nearby, strict=False))
        assert [float_faults(within.domain, array) for array in back[-2:]] == [[], []]


@every_set
def test_the_declared_facts_hold(starts, text):
    program = program_of(text)
    facts = program.bindings["X"].facts
    for array in starts:
        a = adjoint(array) @ array if program.domains["X"].kind == "gram" else array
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
    if (closure := within.closure()) is not within:  # a ray runs from a member to its boundary
        assert_member(closure, array)
        assert_member(within, (typical(closure, 1) + array) / 2)
    if within.is_cone:
        assert_member(within, 70 * array)
    if within.rotates:
        bases = {n: np.linalg.qr(rng.normal(size=(n, n)))[0] for n in within.shape[-2:]}
        if len(within.shape) > 1:
            array = bases[within.shape[-2]].T @ array
        assert_member(within, array @ bases[within.shape[-1]])


def is_member_or_nothing(within, exact):
    return exact is None or float_faults(within.domain, to_floats(exact)) == []


@every_set
def test_each_move_in_floats_rounds_to_a_member_or_nothing(starts, share, text):
    within, moves = set_named(text), []
    for array in [typical(within), *starts[:6][share]]:
        moves += [within.regraded(array, 0.5), within.compressed(array, 0.5)]
        moves += [within.sparsified(array, 0.1), within.sparse_around(array, array != 0, True)]
    moves.append(typical(larger_than(text))[tuple(map(slice, within.domain.shape))])
    results = [RoundingPlan.of(within, within.normalise(a), Decimals(8)).snap() for a in moves]
    assert any(results) and all(is_member_or_nothing(within, exact) for exact in results)


@every_set
def test_each_exact_move_gives_a_member_or_nothing(text):
    within, larger = set_named(text), larger_than(text)
    member = rounded(within, typical(within))
    for diagonal, scale in [(False, 1), (True, 1), (False, 10)]:
        assert is_member_or_nothing(larger, larger.padded(member, diagonal, scale))
    # An edit keeps the equations. A bound on the rank is left to the check of the claim.
    edits = []
    if within.has_factor and not within.is_definite:
        edits.append(rationals.scaled(member, np.outer(*[np.arange(4) > 0] * 2).astype(object)))
    if within.edits_entries:
        member.re.flat[1] += Fraction(1, 10**6) * (1 if member.re.flat[1] <= 0 else -1)
        edits.append(member)
    loose = within.changed(rank=None)
    for edited in edits:
        if edited is not member or not within.rank:
            assert why_outside(loose.domain, within.restored(edited)) is None


@pytest.mark.parametrize("text", [t for t in EXAMPLES if set_named(t).domain.is_discrete][1::2])
def test_each_move_of_a_walk_gives_a_member(text):
    within, rng = set_named(text), np.random.default_rng(0)
    stacks, orbits = zip(*(within.draw(rng, kind, 2) for kind in list(Kind) * 6), strict=True)
    stacks, bounds = np.array(stacks, within.dtype), [*map(approximate, within.domain.bounds or ())]

    def move(stack, orbits, dice):
        return within.move(stack, orbits, MoveInput(dice[1:], dice[0] < 0.5, bounds))

    moved = quick_jit(jax.vmap(move))(stacks, np.array(orbits), rng.random((30, DICE + 1)))
    assert (moved != stacks).any()
    for stack in np.asarray(moved, float):
        assert_member(within, stack)
