"""Proofs by calculus and boxes: what is found, and what the checker refuses."""

import json
import random
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from time import monotonic

import numpy as np
import pytest
from flint import arb, fmpq

from conjsearch.provers import NoProof
from conjsearch.provers.boxes import prover
from conjsearch.provers.boxes.telling import tell
from conjsearch.provers.printing import as_latex, as_text
from conjsearch.statements.files import read_statement
from proofs_check.exact import precision
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.values import Value
from proofs_check.exact.work import Undefined, Work
from proofs_check.language import Statement
from proofs_check.language.messages import StatementError
from proofs_check.proofs.boxes import Cylinder, Valueless, atom, lifted, shown
from proofs_check.proofs.steps import Claim, Inapplicable, Refused, check

PROVABLE = Path(__file__).parents[2] / "experiments/benchmarks/provable"
CLAIM, DOMAIN = {"by": "claim"}, {"by": "domain"}


def claim(text, *assume, **variables):
    keys = {"claim": text, "variables": variables or {"x": "real()"}, "assume": [*assume]}
    statement = Statement(keys)
    return Claim(statement, statement.cells[0])


def prove(claim):
    return json.loads(json.dumps(prover.prove(claim, monotonic() + 300)))


def split(at, x="x0"):
    return {"split": x, "at": at}


def interval(low, high):
    space = Cylinder({}, {})
    return Cylinder({"x0": tuple(end and space.read(end) for end in (low, high))}, {})


@pytest.mark.parametrize("path", sorted(PROVABLE.glob("analytic-*")), ids=lambda path: path.stem)
def test_the_benchmark_is_proved(path):
    statement = read_statement(path)
    part = Claim(statement, statement.cells[0])
    assert not check(part, prove(part)).assumes


@pytest.mark.parametrize(
    ("text", "sharp", "wrong", "variables"),
    [
        ("exp(x) >= %s + x", "1", "1 + 1e-30", {"x": "real()"}),
        ("sin(x) >= %s * x", "2 / pi", "2 / pi + 1e-30", {"x": "box(0, pi / 2)"}),
        ("x^x >= %s", "exp(-1 / exp(1))", "exp(-1 / exp(1)) + 1e-30", {"x": "nonnegative()"}),
        ("(1 + 1 / x)^x < %s", "exp(1)", "exp(1 - 1e-30)", {"x": "positive()"}),
        ("abs(sin(x)) <= %s * abs(x)", "1", "1 - 1e-30", {"x": "real()"}),
        ("sin(x) + cos(x) <= %s", "sqrt(2)", "sqrt(2) - 1e-30", {"x": "real()"}),
        ("entropy(p) <= %s", "log(2)", "log(2) - 1e-30", {"p": "simplex(2)"}),
        ("(a - b) / log(a / b) >= sqrt(a * b) * %s", "1", "1 + 1e-30", {"a,b": "positive()"}),
    ],
)
def test_a_proof_does_not_survive_a_moved_constant(text, sharp, wrong, variables):
    true, false = (claim(text % f"({c})", **variables) for c in (sharp, wrong))
    step = prove(true)
    check(true, step)
    with pytest.raises(Refused):
        check(false, step)
    # Nor if the lemmas are about the false claim too.
    with pytest.raises((NoProof, Refused)):
        check(false, prover.prove(false, monotonic() + 0.1))


@pytest.mark.parametrize(
    "true",
    [
        claim("log(x) < x - 1", "x != 1"),
        claim("(1 + x)^r >= 1 + r * x", "x >= -1", "r >= 1", x="real()", r="real()"),
        claim("(sin(x) / x)^2 + tan(x) / x > 2", x="box(0, pi / 2)"),
        claim("sin(x) / x < (2 + cos(x)) / 3", x="positive()"),
        claim("log(exp(x) + exp(y)) > max(x, y)", x="real()", y="real()"),
        claim("(1 + 1 / x)^x < 3", x="integer(1, 10^9)"),
        claim("exp(x) - 2 * x > 2 - 2 * log(2) - 1e-30", x="box(0, 1)"),
    ],
    ids=lambda true: true.statement.claim,
)
def test_claims_as_people_type_them(true):
    assert not check(true, prove(true)).assumes


def test_every_rule_of_a_proof_is_needed():
    true = claim("sin(x) >= 2 * x / pi", x="box(0, pi / 2)")
    rules = prove(true)["rules"]
    for place, rule in enumerate(rules):
        changes = [[]]
        if "from" in rule:
            changes.append([rule | {"from": "high" if rule["from"] == "low" else "low"}])
        if "by" in rule:
            changes.append([DOMAIN if rule == CLAIM else CLAIM])
        if len(rule.get("halves", ())) > 1:
            changes.append([{"halves": [""]}])
        for change in changes:
            with pytest.raises(Refused):
                check(
                    true, {"method": "boxes", "rules": rules[:place] + change + rules[place + 1 :]}
                )


@pytest.mark.parametrize(
    ("false", "rules"),
    [
        (claim("x > 0"), [CLAIM]),  # an unbounded variable is not infinite
        (claim("x^2 > 0"), [split("0"), CLAIM, CLAIM, CLAIM]),
        (claim("x > 1", "x^2 <= 0"), [split("0"), *[{"by": 0}] * 3]),
        (claim("x > 0", x="nonnegative()"), [split("0"), DOMAIN, DOMAIN, CLAIM]),
        (claim("x > 0"), [split("x0"), CLAIM, CLAIM, CLAIM]),
        (claim("x^y < 0", "x < 0", x="real()", y="real()"), [split("0"), CLAIM, *[{"by": 0}] * 2]),
        (claim("x^1000 < 0", "x < 0"), [split("0"), CLAIM, *[{"by": 0}] * 2]),
        (claim("0^x < 1", "x >= 0"), [split("0"), {"by": 0}, CLAIM, CLAIM]),
        (claim("entropy(x) > 0", "x <= 0"), [split("0"), CLAIM, CLAIM, {"by": 0}]),
        (claim("x[0] > 0", "x != 0", x="real(2)"), [split("0"), {"by": 0}, {"by": 0}, CLAIM]),
        (claim("imag(x[0]) <= 0", x="vector(1, complex=True)"), [CLAIM]),
        (claim("x > 0"), [{"lemma": "log(-1 - x0^2)"}, {}, CLAIM]),
        (claim("x > 0"), [{"lemma": "__import__('os')"}, {}, CLAIM]),
        (claim("x > 0"), []),
    ],
)
def test_false_proofs_are_refused(false, rules):
    with pytest.raises(Refused):
        check(false, {"method": "boxes", "rules": rules})


@pytest.mark.parametrize(
    ("text", "ends", "rules"),
    [
        ("1 / (1 - x0)", ("0", "2"), [{"slope": "x0", "from": "low"}, {}]),  # across a pole
        ("1 - abs(x0)", ("-1", "2"), [{"slope": "x0", "from": "low"}, {}]),  # across a kink
        ("log(x0) + 5", ("0", "1"), [{"slope": "x0", "from": "low"}, {}]),  # from -∞
        ("x0 - 1 / log(x0 + 1)", ("0", "1"), [{"slope": "x0", "from": "low"}, {}]),
        ("exp(x0) - 1", (None, "1"), [{"slope": "x0", "from": "low"}, {}]),
        ("x0", ("0", "1"), [split("2"), {}, {}, {}]),
        ("x0 + 2", ("-3", "1"), [{"invert": "x0"}, {}]),
        ("x0 - 1", ("0", "2"), [{"apply": "log", "to": "x0 - 2"}]),
    ],
)
def test_a_rule_is_refused_where_its_theorem_fails(text, ends, rules):
    with precision(256), pytest.raises((Refused, KeyError, AttributeError)):
        here = interval(*ends)
        shown(rules, here.read(text), here)


def expression(pick, depth):
    if not depth:
        return pick(["x", "x", "x", "1 - x", "2", "1/2", "-3", "pi", "pi * x"])
    forms = ["%s + %s", "%s - %s", "%s * %s", "%s / %s", "%s^%s", "max(%s, %s)", "min(%s, %s)"]
    forms += [f"{name}(%s)" for name in ("exp", "log", "sin", "cos", "sqrt", "abs", "entropy")]
    form = pick([*forms, "%s^3", "%s^(-2/3)", "-%s"])
    return form % tuple(f"({expression(pick, depth - 1)})" for _ in range(form.count("%s")))


def exact_value(program, x):
    """None if there is none, and NaN if that is in doubt."""
    try:
        found = Evaluation(Work(256), program.nodes, {"x": Value(x)})
    except Undefined:
        return None
    return arb("nan") if found.unproved else arb(found.values[program.claim.larger].re.item())


def test_translations_slopes_and_limits_agree_with_the_exact_evaluator():
    pick, counts = random.Random(1).choice, {"value": 0, "none": 0, "slope": 0, "limit": 0}
    with precision(256):
        for _ in range(250):
            low = pick([fmpq(k, 2) for k in range(-3, 4)])
            here, x = interval(str(low), str(low + fmpq(1, 2))), low + fmpq(1, 7)
            with suppress(StatementError, Refused):
                program = claim(f"0 <= {expression(pick, pick([2, 3]))}").program
                for space, entry, at in (here, atom("x0"), x), (Cylinder({}, {}), lifted(low), low):
                    expected = exact_value(program, at)
                    try:
                        f = space.value(program.claim.larger, {"x": np.array(entry)}).item()
                    except Valueless:
                        assert expected is None or expected.is_nan()
                        counts["none"] += 1
                        continue
                    value = f.ball(point := {"pi": arb.pi(), "x0": arb(at)})
                    assert value.overlaps(expected) and f.reduced().ball(point).overlaps(value)
                    assert space.signs(f) >= {s for s in (1, -1) if s * value > 0}
                    counts["value"] += 1
                    if f.number is None and space is here and "abs" not in f.text:
                        step = fmpq(1, 2**100)
                        chord = (exact_value(program, x + step) - expected) / step
                        assert not abs(f.slope("x0").ball(point) / chord - 1) > 1e-9
                        counts["slope"] += 1
                        limit = Cylinder({}, {}).limit(f, "x0", lifted(low)).ball(point)
                        near = exact_value(program, low + fmpq(1, 2**200))
                        assert not abs(limit - near) > 1e-4 * (1 + abs(limit))
                        counts["limit"] += 1
    assert min(counts.values()) >= 30, counts


def test_halves_cover_the_box():
    with precision(256):
        here = interval("0", "1")
        for root in (Fraction(k, 16) for k in range(1, 16)):
            cuts = ["x0", "x0", "", "", "x0", "", ""]
            assert 0 in shown([{"halves": cuts}], here.read(f"exp((x0 - {root})^2) - 1"), here)


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (claim("floor(x) <= x"), "no rule for `floor"),
        (claim("x > 0 or x < 1"), "`or`"),
        (claim("sum(exp(x)) > 0", x="real(7)"), "7 real unknowns"),
        (claim("abs(x[0]) >= 0", x="vector(1, complex=True)"), "complex"),
    ],
)
def test_other_claims_are_declined(other, reason):
    with pytest.raises(Inapplicable, match=reason):
        prove(other)


def test_the_telling_uses_the_names_of_the_statement():
    true = claim("log(1 + θ) <= θ / sqrt(1 + θ)", θ="nonnegative()")
    passage = tell(true, prove(true))
    text = " ".join(as_text(passage).split())
    assert "For θ > 0" in text and "sqrt(θ + 1)" in text and "as θ -> 0 it tends to 0" in text
    assert "x0" not in text and as_latex(passage).isascii() and r"\sqrt{" in as_latex(passage)


def test_the_step_in_the_manual_checks():
    page = (PROVABLE.parents[2] / "docs/proofs/boxes.md").read_text(encoding="utf-8")
    step = json.loads(page.split("```json")[1].split("```")[0])
    assert not check(claim("log(1 + x) <= x", x="nonnegative()"), step).assumes
