"""An array that is shown by its structure reads back as the certificate's, in text and in LaTeX."""

import random
import re
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from mpmath import mp, mpc, mpf

from conjsearch.witness.display import as_latex, as_text
from conjsearch.witness.numerals import numeral
from proofs_check.certificate import from_document

NUMBER = r"(?<![\w.])\d+(?:\.\d+)?(?:e-?\d+)?"
# From LaTeX to the notation of the text.
TRANSLATION = [
    (r"\\(begin|end)\{gather\*\}|\\text\{, counting from 0\}|\\quad|\[2pt\]", ""),
    (r"_\{(\d+)\}(?<!I_\{\d\})(?<!I_\{\d\d\})", r"\1"),
    (r"(?: \\cdot )10\^\{(-?\d+)\}", r"e\1"),
    (r"10\^\{(-?\d+)\}", r"1e\1"),
    (r"\\tfrac\{([^}]*)\}\{(\d*)\}i", r"\1i/\2"),
    (r"\\tfrac\{(.*?)\}\{(.*?)\}", r"\1/\2"),
    (r"\\frac\{1\}\{(.*?)\} ", r"1/\1 * "),
    (r"\\left\(([^,()]*)\\right\) ", r"(\1) * "),
    (r"\\left\((.*?)\\right\)", r"[\1]"),
    (r"(?s)\\begin\{pmatrix\}(.*?)\\end\{pmatrix\}", lambda m: rows(m[1])),
    (r"(?s)\\left\(\\begin\{array\}\S*(.*?)\\end\{array\}\\right\)", lambda m: rows(m[1])),
    (r"\\,", "*"),
    (r"I_\{(\d+)\}", r"eye(\1)"),
    (r"\b([uv]\d?) (v\d?)\^\{(\\top|\*)\}", r"outer(\1, conj(\2))"),
    (r"\\operatorname\{diag\}(.*?\])", r"diag(\1)"),
    (r"\^\{\\top\} (diag.*?\]\)) \\overline\{(\w+)\}", r".T @ \1 @ conj(\2)"),
    (r"\^\{\\top\} (diag.*?\]\)) \{(\w+)\}", r".T @ \1 @ \2"),
    (r"\^\{\\top\}", ".T"),
    (r"\^\{\*\}", ".H"),
    (r"\\bmod", "%"),
    (r"\|i - j\|", "abs(i - j)"),
    (r"\\min", "min"),
    (r" \\text\{ (begins with|has the top left corner) \}", "[corner] ="),
    (r"\\text\{, and the rest is (.*?)\}", r", and the rest of it is \1"),
    (r", \\\\\n\\text\{counting from 0, (.*?)\}", r", \1"),
    (r"\\text\{(.*?)\}", r"\1"),
    (r", \\\\\n(?=\w+\[\d)", ", "),
    (r", \\\\\n", "\n"),
    (r" +", " "),
]


def rows(body):
    return str([[x.strip() for x in row.split("&")] for row in body.split(r"\\")]).replace("'", "")


def value(text, known):
    text = re.sub(rf"({NUMBER})i\b", r"\1*i", " ".join(text.split()))
    code = re.sub(NUMBER, r"mpf('\g<0>')", text.replace(".H", ".T.conj()"))
    code = re.sub(r"\[\[.*\]\]|\[.*?\]", r"array(\g<0>)", code)
    names = {"mpf": mpf, "i": mpc(0, 1), "array": np.array, "eye": lambda n: np.eye(int(n))}
    return eval(code, names | {f: getattr(np, f) for f in ("outer", "diag", "conj")} | known)


def read_back(text, shapes):
    """An interpreter that shares nothing with the code that writes."""
    statements = re.split(r"(?<!,)\n(?=\w)", text.strip().replace(", where", ""))
    known = {}
    for _ in range(3):  # a factor is defined after its use
        for statement in statements:
            with suppress(NameError):
                known |= assigned(" ".join(statement.split()), known, shapes)
    return known


def assigned(statement, known, shapes):
    if match := re.fullmatch(r"every entry of (\w+) is (.*)", statement):
        return {match[1]: np.full(shapes[match[1]], value(match[2], {}))}
    if match := re.fullmatch(r"((\w+)\[.*?) ?, and the rest of \w+ is (.*)", statement):
        shape, rest = shapes[match[2]], match[3].replace("zero", "0")
        array = np.eye(*shape) if rest == "the identity" else np.full(shape, value(rest, {}))
        array = array.astype(object)
        for place, given in re.findall(r"\w+\[(.*?)\] = (.*?)(?=, \w+\[|$)", match[1]):
            given = value(given, {})
            corner = tuple(map(slice, np.shape(given)))
            array[corner if place == "corner" else eval(f"np.s_[{place}]")] = given
        return {match[2]: array}
    if match := re.fullmatch(r"(\w+)\[i(?:, j)?\] = (.*)", statement):
        places = np.ndindex(shape := shapes[match[1]])
        found = [eval(match[2], known | {"i": p[0], "j": p[-1]}) for p in places]
        return {match[1]: np.reshape(found, shape)}
    name, given = statement.split(" = ")
    return {name: value(given, known)}


def check(**arrays):
    """Each array is its real part and, if it is complex, its imaginary part."""
    domains, witness = {}, {}
    for name, parts in arrays.items():
        sizes, is_complex = ", ".join(map(str, parts[0].shape)), len(parts) == 2
        domains[name] = f"{['vector', 'matrix'][parts[0].ndim - 1]}({sizes}, complex={is_complex})"
        written = [np.frompyfunc(str, 1, 1)(part).tolist() for part in parts]
        witness[name] = dict(zip(("re", "im"), written, strict=True)) if is_complex else written[0]
    statement = {"claim": f"sum(abs({name})) <= 0", "variables": domains}
    certificate = from_document(
        {"format": 1, "conjecture": statement, "parameters": {}, "witness": witness}
    )
    text, latex = as_text(certificate), as_latex(certificate)
    for pattern, replacement in TRANSLATION:
        latex = re.sub(pattern, replacement, latex)
    with mp.workdps(600):
        exact = np.frompyfunc(lambda x: mpf(x.numerator) / x.denominator, 1, 1)
        for shown in text, latex:
            read = read_back(shown, {name: parts[0].shape for name, parts in arrays.items()})
            for name, parts in arrays.items():
                error = read[name] - sum(map(np.multiply, map(exact, parts), (1, mpc(0, 1))))
                assert error.shape == parts[0].shape and abs(error).max() < mpf("1e-400"), shown
    return text


def draw(rng, *shape):
    return rng.integers(-99, 100, shape).astype(object)


def gram(rng, n, weights, is_complex):
    a, b, w = draw(rng, n, len(weights)), draw(rng, n, len(weights)), np.array(weights, object)
    return [a * w @ a.T + b * w @ b.T, b * w @ a.T - a * w @ b.T] if is_complex else [a * w @ a.T]


def shifted(parts, shift):
    return [parts[0] + shift * np.eye(len(parts[0]), dtype=object), *parts[1:]]


def reflected(rng):
    v = draw(rng, 4) // 20 + 6
    q = np.eye(4, dtype=object) - np.outer(v, v) * Fraction(2, v @ v)
    return [q * np.array([1, Fraction(1, 10**30), Fraction(-1, 10**60), 0]) @ q]


def placed(base, index, entries):
    base = base.astype(int).astype(object)
    base[index] = entries
    return base


i, j = np.indices((7, 7))
SEVENTH, TINY = Fraction(1, 7), Fraction(1, 10**30)
# What the text says, and one part of such an array or, given `c` for complex, all its parts.
PARTWISE = {
    "every entry": lambda r: np.full((5, 6), draw(r, 1)[0] * SEVENTH),
    "A[5, 5] =": lambda r: placed(np.ones((7, 6)), ([0, 1, 3, 4, 5],) * 2, draw(r, 5) + 200),
    "A[:3, :3]": lambda r: placed(np.zeros((9, 9)), np.s_[:3, :3], draw(r, 3, 3)),
    "A[:9]": lambda r: placed(np.zeros(90), np.s_[:9], draw(r, 9) + 200),
    "A = diag(": lambda r: np.diag(draw(r, 6) * TINY),
    "eye(6)": lambda r: np.diag(np.repeat(draw(r, 1) * SEVENTH, 6)),
    "(j - i) % 7": lambda r: draw(r, 7)[(j - i) % 7],
    "abs(i - j)": lambda r: draw(r, 7)[abs(j - i)],
    "i - j + 6": lambda r: draw(r, 13)[j - i],
    "i + j": lambda r: draw(r, 13)[i + j],
    "i % 3": lambda r: np.tile(draw(r, 3), 9)[:-1],
    "min(i, 59 - i)": lambda r: draw(r, 30)[np.minimum(np.arange(60), np.arange(60)[::-1])],
    "U.T @ diag": lambda r: draw(r, 14, 2) @ np.array([np.arange(10), np.arange(10) ** 2 % 7]),
}
WHOLE = {
    "outer(v, ": lambda r, c: gram(r, 5, [SEVENTH], c),
    "outer(u, ": lambda r, c: [part[:4] for part in gram(r, 7, [-1], c)],
    "V.T @ diag": lambda r, c: gram(r, 12, [1, -3], c),
    "+ 1e-30 * eye(4)": lambda r, c: shifted(gram(r, 4, [1], c), TINY),
    "- eye(6)": lambda r, c: shifted(gram(r, 6, [2], c), -1),
}


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("words", [*PARTWISE, *WHOLE])
def test_each_form_is_chosen_and_reads_back(words, is_complex):
    for rng in map(np.random.default_rng, range(2)):
        if words in WHOLE:
            parts = WHOLE[words](rng, is_complex)
        else:
            parts = [PARTWISE[words](rng) for _ in range(1 + is_complex)]
        assert words in check(A=parts)


def test_rational_eigenvalues_come_with_orthogonal_eigenvectors():
    text = check(A=reflected(np.random.default_rng(0)))
    vectors = np.array(eval(text.partition("V = ")[2]))
    assert vectors.shape == (3, 4) and not np.triu(vectors @ vectors.T, 1).any()


def test_a_corner_of_the_identity():
    corner = placed(np.eye(9), np.s_[:2, :2], [[3, 1], [-4, 2]])
    assert check(A=[corner]).endswith("the rest of A is the identity")


def test_copies_are_named_and_near_copies_are_not():
    re_, im = draw(np.random.default_rng(0), 2, 4, 4)
    almost = placed(re_, (3, 2), re_[3, 2] + TINY)
    text = check(A=[re_], B=[re_.T * -SEVENTH], C=[almost], D=[re_, im], E=[re_.T, -im.T])
    assert "B = -1/7 * A.T" in text and "C = [[" in text and "E = D.H" in text


def test_a_factor_takes_a_name_that_is_free():
    rng = np.random.default_rng(0)
    text = check(A=gram(rng, 5, [1], False), v=[draw(rng, 2)], B=gram(rng, 5, [1], False))
    assert "outer(v2, v2)" in text and "outer(v3, v3)" in text


def test_a_small_matrix_keeps_its_entries():
    assert check(A=[np.array([[1, 2], [2, 4]], object)]) == "A = [[1, 2],\n     [2, 4]]"


def test_long_runs_of_zeros_become_exact_powers_of_ten():
    written = "1e108", "-2.5e-40", "1e9/7", "3e-20/7", "1000", "1/1000", "123456789", "1.25e-9"
    numbers = [Fraction(t.split("/")[0]) / int([*t.split("/"), 1][1]) for t in written]
    assert tuple(map(numeral, numbers)) == written
    assert "1e108" in check(x=[np.array(numbers), np.array(numbers[::-1])])
    rng = random.Random(0)
    for _ in range(2000):
        top, bottom = (rng.choice([1, 2, 5, 8, 64, 125, rng.randrange(1, 999)]) for _ in "ab")
        x = rng.choice([-1, 1]) * Fraction(top, bottom) * Fraction(10) ** rng.randrange(-30, 30)
        above, _, below = numeral(x).partition("/")
        assert Fraction(above) / int(below or 1) == x
