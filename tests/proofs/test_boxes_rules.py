"""Steps that no prover would write: whatever the rules, the signs that they show are right."""

import random
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

from proofs_check.exact import precision
from proofs_check.language import Statement
from proofs_check.language.messages import StatementError
from proofs_check.proofs.boxes import ANY, Cylinder, atom, shown
from proofs_check.proofs.steps import Claim, Refused, check

CLAIM, DOMAIN = {"by": "claim"}, {"by": "domain"}
FROM_LOW = {"slope": "x0", "from": "low"}


@pytest.fixture(autouse=True)
def _precision():
    with precision(256):
        yield


def cylinder(**ends):
    here = Cylinder({}, {})
    for x, pair in ends.items():
        here = here.replaced(x, atom(x), *(end and here.read(end) for end in pair))[0]
    return here


def signs(text, rules, **ends):
    here = cylinder(**ends)
    return shown([*rules], here.read(text), here)


@pytest.mark.parametrize(
    ("text", "rules", "ends", "reason"),
    [
        ("x0", [FROM_LOW, {}], {"x0": (None, "1")}, "low end of x0 is infinite"),
        ("1", [{"slope": "x0", "from": "high"}, {}], {"x0": ("0", None)}, "high end of x0 is inf"),
        ("x0", [FROM_LOW, {}], {"x0": ("0", "1"), "x1": ("x0", "1")}, "depends on x0"),
        ("x0", [{"invert": "x0"}, {}], {"x0": ("0", "1"), "x1": ("x0", "1")}, "depends on x0"),
        ("x0", [{"split": "x0", "at": "x1"}], {"x1": ("0", "2"), "x0": ("0", "1")}, "sign of"),
        ("x0 * log(x0) + log(x0)^2", [FROM_LOW, {}], {"x0": ("0", "1")}, "no limit"),
        ("x0^(-1/2)", [FROM_LOW, {}], {"x0": ("0", "1")}, "not above 0"),
        ("x0^x1", [FROM_LOW, {}], {"x1": ("-1", "1"), "x0": ("0", "1")}, "sign of x1"),
        ("x1 * log(x0)", [FROM_LOW, {}], {"x1": ("0", "1"), "x0": ("0", "1")}, "no limit"),
        ("sin(1 / x0)", [FROM_LOW, {}], {"x0": ("0", "1")}, "not above 0"),
        ("x0", [{"lemma": "(x0^2 - 1) / (x0 - 1)"}, {}, {}], {"x0": ("0", "2")}, "sign of x0 - 1"),
        ("x0", [{"sum": "log(x0) - log(x0)"}], {"x0": ("-1", "1")}, "sign of x0"),
    ],
)
def test_a_rule_is_refused_for_the_right_reason(text, rules, ends, reason):
    with pytest.raises(Refused, match=reason):
        signs(text, rules, **ends)


def test_a_fact_about_a_variable_does_not_survive_its_inversion():
    rules = [{"invert": "x0"}, {"lemma": "x0"}, {"sum": "x0 - 1"}, {}]
    assert signs("x0 - 1", rules, x0=("0", "1")) == {-1}


def test_a_logarithm_of_both_sides_keeps_their_order():
    assert signs("exp(x0) - 1", [{"apply": "log", "to": "exp(x0)"}], x0=("0", None)) == {1}
    assert signs("exp(x0) - 1", [{"apply": "log", "to": "exp(x0)"}], x0=(None, "0")) == {-1}


def test_weak_signs_stay_weak():
    ends = {"x1": ("-1", "1"), "x0": ("0", "1")}
    assert signs("x0 * x1^2", [FROM_LOW, {}], **ends) == {0, 1}
    assert signs("x1^2 + x1^4", [{"sum": "x1^2"}], **ends) == {0, 1}
    assert signs("x0 + x1^2", [FROM_LOW, {}], **ends) == {1}


def test_the_mean_value_form_needs_a_value_on_the_whole_box():
    # The box round this triangle reaches across the pole, where the slopes do not show it.
    text = "sin(1 / (x1 - x0))^2 + cos(1 / (x1 - x0))^2"
    here = cylinder(x0=("0", "1/2"), x1=("x0", "1"))
    assert shown([{"halves": [""]}], here.read(text), here) == ANY


@pytest.mark.parametrize(
    ("text", "domain", "rules"),
    [
        # Only the claim or an assumption may settle a cylinder by having no value.
        ("x > 0", "real()", [{"split": "x0", "at": "1 / (x0 - x0)"}, *[CLAIM] * 3]),
        ("x > 0", "real()", [{"lemma": "x0"}, {"apply": "log", "to": "-1"}, CLAIM]),
        ("log(x) > 1", "real()", [CLAIM]),
        ("x / x > 1", "real()", [CLAIM]),
        ("x[0] > 0", "real(11)", [{"lemma": "1"}, {}, CLAIM]),  # x1 is within x10
        ("x <= abs(1j) - 1", "real()", [CLAIM]),
        ("x > 0 or x > 1", "real()", [CLAIM]),
        # Each member of a stack has its own sum.
        (
            "sum(x) <= 1",
            "simplex(1, count=2)",
            [{"split": "x1", "at": "1 - x0"}, CLAIM, CLAIM, DOMAIN],
        ),
        ("supremum(y, y=box(0, 1)) <= infimum(y, y=box(0, 1))", "real()", [CLAIM]),
    ],
)
def test_a_false_claim_is_refused(text, domain, rules):
    statement = Statement({"claim": text, "variables": {"x": domain}})
    with pytest.raises(Refused):
        check(Claim(statement, statement.cells[0]), {"method": "boxes", "rules": rules})


def expression(pick, depth):
    if not depth:
        return pick(["x0", "x0", "x1", "x0 - x1", "x0 - 1", "x0 + 1", "1", "2"])
    forms = ["%s + %s", "%s - %s", "%s * %s", "%s / %s", "%s**%s", "%s**2"]
    form = pick(forms + [f"{name}(%s)" for name in ("exp", "log", "sin", "sqrt", "abs")])
    parts = (expression(pick, pick(range(depth))) for _ in range(form.count("%s")))
    return form % tuple(f"({part})" for part in parts)


def test_random_rules_agree_with_floats():
    pick, gains = random.Random(0).choice, Counter()
    shapes = [
        ("0", "1"),
        ("0", None),
        ("1", None),
        ("1", "3"),
        ("x1", None),
        ("x1", "2"),
        ("-1", "1"),
    ]
    s, t = np.meshgrid(*[[0.01, 0.2, 0.5, 0.7, 0.99]] * 2)
    for _ in range(250):
        low, high = pick(shapes)
        here, first, second = (
            cylinder(x1=("0", "2"), x0=(low, high)),
            *(expression(pick, 2) for _ in "ab"),
        )
        point = {**vars(np), "x1": 2 * t}
        start = eval(low, point)
        point["x0"] = start + ((eval(high, point) - start) * s if high else s / (1 - s))
        try:
            f = here.read(text := f"{first} {pick('+-')} ({second})")
        except (Refused, StatementError):
            continue
        with np.errstate(all="ignore"):
            values = np.ravel(eval(text, point))
        seen = set(np.sign(values[abs(values) > 1e-6]))
        slope = {"slope": "x0", "from": pick(["low", "high"])}
        for rules in (
            [slope, {}],
            [{"sum": first}],
            [{"apply": pick(["exp", "log"]), "to": first}],
            [{"invert": "x0"}, slope, {}],
            [{"split": "x0", "at": "2"}, slope, {}, {}, FROM_LOW, {}],
            [{"halves": ["x0", *["x1", "", ""] * 2]}],
        ):
            with suppress(Refused, KeyError):  # abs has no slope
                found = shown([*rules], f, here)
                assert seen <= found, (text, low, high, rules)
                gains[next(iter(rules[0]))] += found < here.signs(f)
    assert set(+gains) >= {"slope", "sum", "invert", "split", "halves"}, gains
