"""Commands whose output cannot be written, or that start in a folder of other people's files."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import conjsearch as cs

BROKEN = [">/dev/full 2>&1", ">/dev/full", ">&-", "2>&-", "<&- >&- 2>&-"]
HUNT = "conjsearch hunt --var 'x=real()' --starts 32 --strategy descent --out run --claim"
needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")


def shell(command):
    return subprocess.run(
        ["sh", "-c", f'"$0" -m {command}', sys.executable], capture_output=True, text=True
    )


@pytest.fixture
def certificate():
    statement = {"claim": "x >= 0", "variables": {"x": "real()"}}
    document = {"format": 1, "conjecture": statement, "parameters": {}, "witness": {"x": "-1"}}
    Path("point.json").write_text(json.dumps(document))


@needs_full_device
@pytest.mark.parametrize(
    "command", ["conjsearch --version", "conjsearch list", "proofs_check verify point.json"]
)
def test_lost_output_is_a_failure(command, certificate):
    assert shell(command).returncode == 0
    assert [shell(f"{command} {broken}").returncode for broken in BROKEN] == [3] * len(BROKEN)


@needs_full_device
def test_the_cause_is_named_and_bad_input_keeps_its_status():
    assert "standard output: [Errno 28]" in shell("conjsearch --help >/dev/full").stderr
    assert shell("proofs_check verify missing.json 2>/dev/full").returncode == 2
    unheard = shell("proofs_check verify --json missing.json 2>&-")
    assert (unheard.returncode, json.loads(unheard.stdout)[0]["verdict"]) == (2, "bad-input")


@needs_full_device
@pytest.mark.parametrize(
    ("claim", "broken", "verdict"),
    [("x * x >= -1", BROKEN[0], "not-found"), ("x * x >= 1", BROKEN[-1], "refuted")],
)
def test_a_hunt_that_cannot_print_still_saves_its_answer(claim, broken, verdict):
    assert shell(f"{HUNT} '{claim}' {broken}").returncode == 3
    assert cs.read_run("run").verdict == verdict


def test_a_reader_that_has_gone_is_a_quiet_failure():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "conjsearch", "list"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (3, b"")


@pytest.mark.parametrize("error", ["SystemExit(0)", "SystemExit(1)", "BaseException", "OSError"])
def test_no_exception_leaves_with_a_verdicts_status(error):
    script = (
        "from conjsearch import cli\n"
        f"def run(arguments): raise {error}\n"
        "import conjsearch.cli.catalogue\n"
        "cli.catalogue.run = run\n"
        "cli.console()"
    )
    done = subprocess.run([sys.executable, "-c", script, "list"], capture_output=True, text=True)
    assert (done.returncode, done.stderr[:7]) == (3, "failed:")


@pytest.mark.parametrize("package", ["conjsearch", "proofs_check"])
def test_files_in_the_working_directory_are_not_imported(package, certificate):
    for name in ("fractions", "argparse", "numpy"):
        Path(f"{name}.py").write_text("raise SystemExit('imported')")
    done = shell(f"{package} verify point.json")
    assert (done.returncode, done.stderr) == (0, "")
