"""Witnesses as text and as LaTeX."""

import pytest

from conjsearch.witness.display import as_latex, as_text
from proofs_check.certificate import from_document


def certificate(**variables):
    claim = " + ".join(f"sum(abs({name}))" for name in variables) + " <= 0"
    domains = {name: domain for name, (domain, _) in variables.items()}
    return from_document(
        {
            "format": 1,
            "conjecture": {"claim": claim, "variables": domains},
            "parameters": {},
            "witness": {name: value for name, (_, value) in variables.items()},
        }
    )


def body(certificate):
    first, *lines, last = as_latex(certificate).splitlines()
    assert (first, last) == (r"\begin{gather*}", r"\end{gather*}")
    return " ".join(line.strip() for line in lines)


def test_a_common_denominator_is_factored_out():
    shown = certificate(A=("psd(2)", [["3/5", "-1/5"], ["-1/5", "2/5"]]))
    assert as_text(shown) == "A = [[ 3, -1],\n     [-1,  2]] / 5"
    assert body(shown) == r"A = \frac{1}{5} \begin{pmatrix} 3 & -1 \\ -1 & 2 \end{pmatrix}"


def test_it_is_not_when_numbers_would_grow():
    shown = certificate(x=("vector(4)", ["1/7", "-2/7", "3/7", "9"]), t=("positive()", "1/2"))
    assert as_text(shown) == "x = [1/7, -2/7, 3/7, 9]\nt = 1/2"
    assert body(shown) == (
        r"x = \left(\tfrac{1}{7}, -\tfrac{2}{7}, \tfrac{3}{7}, 9\right), \\ t = \tfrac{1}{2}"
    )


def test_complex_entries():
    value = {"re": ["1", "0", "0", "-2", "3"], "im": ["-1", "1", "-2", "1/9", "0"]}
    assert body(certificate(v=("vector(5, complex=True)", value))) == (
        r"v = \left(1 - i, i, -2i, -2 + \tfrac{1}{9}i, 3\right)"
    )


def test_each_member_of_a_stack_has_a_line():
    shown = certificate(p=("simplex(2, count=2)", [["1", "0"], ["0", "1"]]))
    assert as_text(shown) == "p[0] = [1, 0]\np[1] = [0, 1]"
    assert body(shown) == r"p_{0} = \left(1, 0\right), \\ p_{1} = \left(0, 1\right)"


def test_names_become_symbols():
    names = {
        "A1": "A_{1}",
        "B_12": "B_{12}",
        "rho_AB": r"\rho_{\mathit{AB}}",
        "step_size_2": r"\mathit{step}_{\mathit{size\_2}}",
        "x2y": r"\mathit{x2y}",
        "σ": r"\sigma",
        "Λ1": r"\Lambda_{1}",
    }
    for name, symbol in names.items():
        assert body(certificate(**{name: ("positive()", "2")})) == f"{symbol} = 2"


def test_a_gram_matrix_is_given_by_its_factor():
    shown = certificate(Z=("gram(2, 1)", [["1", "1"]]))
    assert as_text(shown) == "Z = W.T @ W, where\nW = [[1, 1]]"
    assert body(shown).startswith(r"Z = W^{\top} W, \quad W = \begin{pmatrix}")


def test_the_factor_takes_a_name_that_is_free():
    shown = certificate(Z=("gram(1, 1)", [["1"]]), W=("positive()", "2"))
    assert as_text(shown) == "Z = W_Z.T @ W_Z, where\nW_Z = [[1]]\nW = 2"


def test_a_matrix_too_wide_for_pmatrix_is_an_array():
    assert r"\begin{array}{*{11}{c}}" in as_latex(
        certificate(M=("matrix(1, 11)", [[*map(str, range(11))]]))
    )


def test_a_huge_witness_is_abridged_only_on_request():
    statement = {"claim": "sum(A) <= 0", "variables": {"A": "matrix(40, 40)"}}
    witness = {"A": [[f"123456{pow(40 * i + j, 5, 9973)}" for j in range(40)] for i in range(40)]}
    document = {"format": 1, "conjecture": statement, "parameters": {}, "witness": witness}
    certificate = from_document(document)
    assert as_text(certificate).count("123456") == 1600
    assert as_text(certificate, brief=True).startswith("A is too long to print")


def test_a_long_vector_is_given_by_its_head():
    shown = certificate(x=("vector(5000)", ["2", "5", "-1/3"] + ["0"] * 4997))
    assert as_text(shown, brief=True) == "x[:3] = [2, 5, -1/3], and the rest of x is zero"


@pytest.mark.parametrize(
    ("domain", "value"),
    [
        ("real()", "1e3999"),
        ("real()", "1/" + "7" * 4000),
        ("real(count=3)", ["1e3999", "1e-3999", "0"]),
        ("vector(2, count=3000)", [["1/3", "2"]] * 3000),
        ("real(2, 1000, 1, 1)", [[[["5"]]] * 1000] * 2),
        ("gram(1, 1, count=2000)", [[["1"]]] * 2000),
        ("vector(600)", [f"{'3' * 2000}/{10**2000 + k}" for k in range(600)]),
        ("matrix(1, 400)", [["1e3999"] * 400]),
        ("matrix(1, 1, complex=True)", {"re": [["1e-3999"]], "im": [["-1e3999"]]}),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_no_certificate_fails_or_floods(domain, value):
    shown = certificate(X=(domain, value))
    assert 0 < len(as_text(shown, brief=True)) < 12_100
    assert 0 < len(as_text(shown)) < 1_000_100
    assert as_latex(shown).endswith(r"\end{gather*}") and len(as_latex(shown)) < 1_100_000
