"""The translation to signs of polynomials, against the exact evaluator and the domains' members."""

import random
from collections import Counter
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import fmpq_mpoly

from conjsearch.sets.base import set_of
from proofs_check.domains import SETS, C
from proofs_check.errors import BadInput
from proofs_check.exact import Exact, Verdict, decide
from proofs_check.language import Statement
from proofs_check.proofs.signs import Knowledge
from proofs_check.proofs.steps import Inapplicable
from proofs_check.proofs.systems import systems

VARIABLES = {"a": "real()", "b": "nonnegative()", "c": "positive()", "z": "vector(2, complex=True)"}
VARIABLES["M"] = "matrix(2, 2)"
LEAVES = ["a", "b", "c", "a", "b", "1", "2", "(-1/2)", "(a - b)", "M[0, 1]", "det(M)", "sqrt(2)"]
LEAVES += ["real(z[0] / z[1])", "imag(z[0] * conj(z[1]))", "abs(z[0])", "inv(M)[0, 1]", "per(M)"]
LEAVES += ["max(cumsum(M[0]))", "prod(M @ M.T[0])", "real(sqrt(z[0] * z[1]))"]
FORMS = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "({} / {})", "sqrt({})", "abs({})"]
FORMS += ["({})**2", "({})**-1", "({})**(2/3)", "({})**(-1/2)", "({})**0", "min({}, {})"]
RELATIONS = ["<=", "<=", "<", "==", "!="]


def expression(rng, depth):
    if not depth:
        return rng.choice(LEAVES)
    return rng.choice(FORMS).format(*(expression(rng, rng.randrange(depth)) for _ in range(2)))


def condition(rng):
    def comparison():
        return f"{expression(rng, 3)} {rng.choice(RELATIONS)} {expression(rng, 1)}"

    forms = ["{}", "{}", "{}", "{} or {}", "not ({} and {})", "M[0] * a <= M[1]"]
    return rng.choice(forms).format(comparison(), comparison())


def program_of(**keys):
    statement = Statement(keys)
    return statement.program(statement.cells[0])


def small_point(rng):
    """Ties and zeros are common, so that denominators vanish and sides are equal."""

    def draw(values, *shape):
        entries = [Fraction(rng.choice(values)) for _ in range(int(np.prod(shape)))]
        return np.array(entries, dtype=object).reshape(shape)

    signed = [-2, -1, 0, 0, 1, 1, 2, "1/2"]
    point = {"a": draw(signed), "b": draw([0, 1, 4]), "c": draw([1, 2]), "M": draw(signed, 2, 2)}
    return {name: Exact(x) for name, x in point.items()} | {
        "z": Exact(draw(signed, 2), draw([0, 0, 1], 2))
    }


def evaluate(p, values):
    return sum(
        mpmath.mpf(int(c.p)) / int(c.q) * mpmath.fprod(x ** int(k) for x, k in zip(values, ks) if k)  # noqa: B905
        for ks, c in p.terms()
    )


def values_at(translation, arrays):
    """The unknowns at a point, whose arrays are complex. A root that has no value is NaN."""
    values = []
    radicands = dict(zip(range(1, 999), translation.roots, strict=False))
    for name in translation.names:
        if name.startswith("#root"):
            text, order = radicands[int(name[5:])]
            x = evaluate(fmpq_mpoly(text, translation.ring), values)
            values.append(0 if abs(x) < 1e-150 else mpmath.root(x, order) if x > 0 else mpmath.nan)
        else:
            label, _, index = name.removeprefix("#imag:").rstrip("]").partition("[")
            x = (
                arrays[label][(*map(int, index.split(",")),) if index else ()]
                if label != "#i"
                else 0
            )
            values.append(mpmath.mpf(complex(x).imag if "#imag" in name else complex(x).real))
    return values


def holds(signs, values, tolerance=1e-25):
    numbers = [(evaluate(p, values), allowed) for p, allowed in signs]
    return all(x == x and (0 if abs(x) < tolerance else mpmath.sign(x)) in s for x, s in numbers)


@pytest.mark.parametrize("seed", range(3))
def test_the_points_with_the_signs_are_the_counterexamples(seed):
    rng, seen = random.Random(seed), Counter()
    for _ in range(40):
        keys = {"claim": condition(rng), "assume": [condition(rng)] * (rng.random() < 0.3)}
        try:
            program = program_of(**keys, variables=VARIABLES)
            translation, cases = systems(program, {})
        except (BadInput, Inapplicable):
            continue
        simplified = [[*Knowledge(case).known.values()] for case in cases]
        for _ in range(6):
            point = small_point(rng)
            found = decide(program, point)
            arrays = {k: x.re + (0 if x.im is None else x.im * 1j) for k, x in point.items()}
            with mpmath.workdps(200):
                values = values_at(translation, {k: np.array(x) for k, x in arrays.items()})
                fails = [any(holds(case, values) for case in x) for x in (cases, simplified)]
            if found.verdict in (Verdict.VIOLATED, Verdict.HOLDS):
                assert fails == [found.verdict is Verdict.VIOLATED] * 2, (keys, point)
            seen[found.verdict, fails[0]] += 1
    assert min(seen[Verdict.VIOLATED, True], seen[Verdict.HOLDS, False]) > 20
    # A subexpression that does not bear on the sides, such as 1/a in (1/a)**0, may be left out.
    assert seen[Verdict.OUTSIDE, False] > 4 * seen[Verdict.OUTSIDE, True]


def domains():
    for name, declared in SETS.items():
        sizes = ["2" if name == "channel" else "3", "2"][: len(declared.arguments)]
        arguments = ", ".join(["-1", "sqrt(9)"][: declared.bound_arguments] + sizes)
        options = declared.options.split()
        if declared.file != "discrete":
            yield f"{name}({arguments})"
            extra = ["complex=True"] * ("complex" in options) + ["rank=2"] * ("rank" in options)
            yield f"{name}({', '.join([arguments, *extra, 'count=2'])})"


def lower_factor(matrices, rank):
    weights, vectors = np.linalg.eigh(matrices)
    tall = (vectors * np.sqrt(weights.clip(0))[..., None, :])[..., -rank:]
    upper = np.linalg.qr(tall.conj().swapaxes(-1, -2))[1]
    signs = np.where(upper.diagonal(0, -2, -1).real < 0, -1, 1)
    return (upper * signs[..., None]).conj().swapaxes(-1, -2)


@pytest.mark.parametrize("text", [*domains()])
def test_a_member_has_the_signs_of_its_domain_and_a_stray_array_has_not(text):
    program = program_of(claim="1 <= 0", variables={"X": text})
    domain, rng = program.domains["X"], np.random.default_rng(0)
    translation, [case] = systems(program, {})
    members = [set_of(domain).typical(rng, 1.0, 0) for _ in range(domain.count or 1)]

    def is_met(x):
        arrays = {"X": x}
        if any(name.startswith("#factor") for name in translation.names):
            factor = arrays["#factor:X"] = lower_factor(x, domain.rank or x.shape[-1])
            if not np.allclose(factor @ factor.conj().swapaxes(-1, -2), x):
                return False
        return holds(case, values_at(translation, arrays), 1e-9)

    assert is_met(np.reshape(members, domain.shape))
    if len(case) > 1:
        stray = 5 * rng.normal(size=domain.shape) - 2
        is_hermitian = C.HERMITIAN in domain.constraints
        assert not is_met(stray + stray.swapaxes(-1, -2) if is_hermitian else stray)
