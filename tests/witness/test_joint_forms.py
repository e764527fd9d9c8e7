"""A witness of random variables or subsystems says which entry is which."""

from xml.etree import ElementTree

import pytest

from conjsearch.report.witness import pictures
from conjsearch.witness.display import as_latex, as_text
from conjsearch.witness.joint_forms import MOST_OUTCOMES
from proofs_check.certificate import from_document


def certificate(key, domain, entries):
    statement = {"claim": f"H({key}) < 0", "variables": {key: domain}}
    document = {"conjecture": statement, "parameters": {}, "witness": {key: entries}}
    return from_document({"format": 2, "kind": "point"} | document)


def test_a_distribution_is_a_table_of_the_outcomes_that_occur():
    found = certificate("X,Y", "random(2, 3)", [0, 0, "1/4", "3/4", 0, 0])
    rows = [["X", "Y", "probability"], ["0", "2", "1/4"], ["1", "0", "3/4"]]
    assert [line.split() for line in as_text(found).splitlines()] == rows
    page = ElementTree.fromstring(pictures(found))
    assert [[cell.text for cell in row] for row in page.iter("tr")] == rows
    assert r"0 & 2 & \tfrac{1}{4}" in as_latex(found)


def test_the_members_of_a_list_are_named():
    assert r"X_{0} & X_{1} & \Pr" in as_latex(certificate("X", "random(2, count=2)", [1, 0, 0, 0]))


@pytest.mark.parametrize(
    ("domain", "entries", "start"),
    [
        ("quantum(1, 2)", [[1, 0], [0, 0]], "rho_AB = [[1, 0]"),
        (
            f"random(2, {MOST_OUTCOMES})",
            [f"1/{2 * MOST_OUTCOMES}"] * 2 * MOST_OUTCOMES,
            "every entry of p_AB is 1/80",
        ),
    ],
)
def test_a_state_or_a_long_distribution_is_an_array(domain, entries, start):
    assert as_text(certificate("A,B", domain, entries)).startswith(start)
