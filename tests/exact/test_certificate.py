"""Reading and writing certificates, and printing their arrays."""

import gc
import json
import pickle
import weakref
from collections import UserDict
from fractions import Fraction

import pytest

from proofs_check import certificate as certificates
from proofs_check.certificate import from_document, read_certificate, to_document
from proofs_check.certificates.parts import format_array
from proofs_check.errors import BadInput
from proofs_check.exact import Exact, Verdict, decide, precision
from proofs_check.language import irrational

F = Fraction
# Format 1 as it is stored. Every later release has to read this text.
STORED = """{
  "format": 1,
  "conjecture": {
    "claim": "real(v[0]) + tr(A) <= q * t",
    "variables": {"A": "psd(n)", "v": "vector(1, complex=True)", "t": "positive()"},
    "grid": {"n": [2, 3], "q": [0.1, "2 * pi"]}
  },
  "parameters": {"n": "2", "q": "1/10"},
  "witness": {"A": [["1/3", "0"], ["0", "2"]], "v": {"re": ["-5"], "im": ["1/7"]}, "t": "9"}
}"""


@pytest.fixture
def read(tmp_path):
    def call(text):
        path = tmp_path / "certificate.json"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_certificate(path)

    return call


def test_round_trip(read):
    first = read(STORED)
    assert first.point["A"].re.tolist() == [[F(1, 3), 0], [0, 2]]
    assert first.point["v"].im.tolist() == [F(1, 7)]
    assert first.point["t"].shape == ()
    document = json.loads(json.dumps(to_document(first.statement, first.cell, first.point)))
    for key in ("format", "parameters", "witness"):
        assert document[key] == json.loads(STORED)[key]
    assert from_document(document).statement.mapping == first.statement.mapping


@pytest.mark.parametrize("number", ["1.0", '"1"'])
def test_the_format_as_other_tools_write_it(read, number):
    assert read(STORED.replace('"format": 1', f'"format": {number}')).point["t"].re == 9


@pytest.mark.parametrize("kind", ['"point"', '"box"', "null", "[1]"])
def test_format_1_is_a_point_whatever_its_kind_says(read, kind):
    assert read(STORED.replace('"format": 1', f'"format": 1, "kind": {kind}')).point["t"].re == 9


def test_a_point_is_read_in_format_2_and_written_in_format_1(read):
    new = read(STORED.replace('"format": 1', '"format": 2, "kind": "point"'))
    document = to_document(new.statement, new.cell, new.point)
    assert (document["format"], document["kind"], document["witness"]["t"]) == (1, "point", "9")


def test_search_settings_are_kept_and_not_read(read):
    search = '"search": {"scale": [0.5], "new": {"x": null}}, "grid"'
    stored = read(STORED.replace('"grid"', search)).statement.mapping["search"]
    assert json.dumps(stored) == '{"scale": [0.5], "new": {"x": null}}'


def test_a_file_saved_on_windows(read):
    assert read(STORED.replace("\n", "\r\n").encode("utf-8-sig")).point["t"].re == 9


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", F(1, 10)),
        ("1.00000000000000000000001", 1 + F(1, 10**23)),
        ("7", 7),
        ('" +6/4 "', F(3, 2)),
        ('"2.5E-3"', F(1, 400)),
        ('".5"', F(1, 2)),
    ],
)
def test_numbers_mean_what_they_say(read, text, value):
    assert read(STORED.replace('"9"', text)).point["t"].re.item() == value


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 3', "format 1 or 2, not 3; a higher number needs a newer"),
        (
            '"format": 1',
            '"format": 2',
            "needs a kind, one of .'point', 'box', .*, and this has none",
        ),
        ('"format": 1', '"format": 2, "kind": "ball"', "not 'ball'; another needs a newer"),
        ('"format": 1', '"format": 2, "kind": ["point"]', "needs a kind"),
        ('"format": 1', '"format": true', "format 1"),
        ('"format": 1,', "", "no format"),
        ('"format": 1', '"format": 1, "witness": {}', "repeated"),
        ('"parameters"', '"settings"', "no parameters"),
        ('{"n": "2", "q": "1/10"}', "[]", "JSON object"),
        ('"n": "2", ', "", "parameters"),
        ('"n": "2"', '"n": "2", "m": "2"', "parameters"),
        ('"n": "2"', '"n": "2", "n": "3"', "repeated"),
        ('"n": "2"', '"n": ["2"]', "must be a string"),
        ('"q": "1/10"', '"q": "1/11"', "not a cell"),
        ('"n": "2"', '"n": "3"', "list of 3, not of 2"),
        (', "t": "9"', "", "exactly the variables"),
        ('"t": "9"', '"t": "9", "u": "1"', "exactly the variables"),
        ('"t": "9"', '"t": "9", "t": "9"', "repeated"),
        ('["0", "2"]', '["0"]', r"witness.A\[1\] must be a list of 2"),
        ('["0", "2"]', '"02"', "must be a list"),
        (', "im": ["1/7"]', "", "re and im"),
        ('"im": ["1/7"]', '"im": ["1/7"], "abs": ["1"]', "re and im"),
        ('"im": ["1/7"]', '"im": "1/7"', "must be a list"),
        *(
            ('"9"', entry, "witness.t must be a rational")
            for entry in (
                *('["9"]', "true", "null", "NaN", "Infinity", '"inf"', '""', '"1/0"', '"1,5"'),
                *('"1_0"', '"٣"', '"pi"', "\"__import__('os')\"", '"1/-2"'),
            )
        ),
        ('"9"', '"1e999999999"', "digits"),
        ('"9"', "1e-999999999", "digits"),
        ('"9"', "1e" + "9" * 30, "digits"),
        pytest.param('"9"', '"1e' + "0" * 5000 + '1"', "digits", id="long exponent"),
        pytest.param('"9"', "9" * 5000, "digits", id="long integer"),
        pytest.param('"9"', '"1/' + "9" * 5000 + '"', "digits", id="long denominator"),
        pytest.param('"9"', "[" * 50 + "]" * 50, "nest", id="deep"),
        pytest.param('"9"', "[" * 100_000 + "]" * 100_000, "nest", id="very deep"),
        ("0.1,", "1e999999999,", "conjecture"),
        ("real(v[0])", "__import__('os').getpid()", "conjecture"),
        ('"9"}', '"9",}', "line 9"),
    ],
)
def test_bad_input(read, old, new, message):
    assert old in STORED
    with pytest.raises(BadInput, match=message) as caught:
        read(STORED.replace(old, new))
    assert "certificate.json" in str(caught.value)
    assert len(str(caught.value)) < 700


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "JSON"), (b"[1]", "JSON object"), (STORED.encode("utf-16"), "UTF-8")],
)
def test_other_files(read, data, message):
    with pytest.raises(BadInput, match=message):
        read(data)


def test_a_path_that_is_not_a_file(tmp_path):
    for path in (tmp_path, tmp_path / "missing.json"):
        with pytest.raises(BadInput, match="cannot be read"):
            read_certificate(path)


def test_a_file_that_is_too_large(read):
    with pytest.raises(BadInput, match="16 MiB"):
        read(STORED + " " * certificates.MAX_FILE_BYTES)


def test_short_exponents_cannot_add_up_to_a_huge_witness(certificate):
    with pytest.raises(BadInput, match="a witness has at most"):
        from_document(certificate("x <= 1", x=("vector(10000)", ["1e3999"] * 10000)))


def test_many_variables_cannot_add_up_to_a_huge_witness(certificate):
    variables = dict.fromkeys("xyz", ("vector(400000)", []))
    with pytest.raises(BadInput, match="at most 1000000 entries, not 1200000"):
        certificates.from_document(certificate("x <= y", **variables))


def test_format_array():
    assert format_array("t", Exact(F(-1, 2))) == "t = -1/2"
    complex_vector = Exact([1, 0, 0, F(1, 2)], [0, -1, F(2, 3), 5])
    assert format_array("v", complex_vector) == "v = [1, -i, 2i/3, 1/2 + 5i]"
    assert format_array("A", Exact([[[1, -20], [F(1, 3), 4]]])).splitlines() == [
        "A[0] = [[  1, -20],",
        "        [1/3,   4]]",
    ]


def test_certificates_of_one_statement_share_its_grid_and_no_others_do(certificate):
    def read(*grid):
        document = certificate("x <= a", x=("real()", 5))
        document["conjecture"]["grid"], document["parameters"] = {"a": list(grid)}, {"a": "2"}
        return from_document(document)

    assert read(1, 2).statement.cells is read(1, 2).statement.cells
    first = read(1, 2)
    program = weakref.ref(first.statement.program(first.cell))
    del first
    gc.collect()
    assert program() is None, "a program can take hundreds of megabytes"
    assert read(2, 1).statement.cells[0] == read(1, 2).cell
    assert read(1, 2).cell.numbers == {"a": 2}
    with pytest.raises(BadInput, match="must be a number"):
        read(True, 2)


def test_a_short_file_cannot_ask_for_a_grid_that_fills_the_memory(certificate):
    document = certificate("x <= q", x=("real()", 5))
    document["conjecture"]["grid"] = {f"p{k}": [1] for k in range(800)} | {"q": ["range(10000)"]}
    with pytest.raises(BadInput, match="at most 2,000,000 values in all its cells"):
        from_document(document)


def test_tables_that_print_alike_do_not_share_a_statement(certificate):
    class Table(UserDict):
        def __repr__(self):
            return "a table"

    def verdict(claim, domain):
        document = certificate(claim, x=(domain, -2))
        tables = document["conjecture"]
        document["conjecture"] = Table(tables | {"variables": Table(tables["variables"])})
        return from_document(document).decide().verdict

    assert verdict("x <= 0", "real()") is Verdict.HOLDS
    assert verdict("x >= 0", "real()") is Verdict.VIOLATED
    assert verdict("x >= 0", "positive()") is Verdict.OUTSIDE


def test_a_program_survives_pickling(certificate):
    read = from_document(certificate("1 / x + sqrt(x) <= 1", x=("positive()", 4)))
    program = pickle.loads(pickle.dumps(read.statement.program(read.cell)))
    assert decide(program, read.point).smaller == "9/4"


@pytest.mark.parametrize("bits", [2, 4096])
def test_reading_does_not_rest_on_the_precision_that_others_set(certificate, bits):
    with precision(bits):
        clear = certificate("x <= (0 if pi > 3.1415 else 5)", x=("real()", 2))
        assert from_document(clear).decide().verdict is Verdict.VIOLATED
        with pytest.raises(BadInput, match="cannot tell whether"):
            from_document(certificate("x <= (0 if pi + 1e-30 > pi else 5)", x=("real()", 2)))


def test_a_loop_encloses_each_constant_once(certificate, monkeypatch):
    calls, enclose = [], irrational._enclose
    monkeypatch.setattr(irrational, "_enclose", lambda *given: calls.append(1) or enclose(*given))
    claim = "x <= len([i for i in range(50) if sin(exp(1)) > 0])"
    assert from_document(certificate(claim, x=("real()", 51))).decide().larger == "50"
    assert len(calls) == 2
