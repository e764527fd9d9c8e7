"""Hunts inside programs that have their own use for JAX, and their own processes."""

import os
import subprocess
import sys

import pytest

import conjsearch as cs

HUNT = """
def hunt(out):
    import conjsearch as cs
    variables = {"A": "psd(2)", "x": "positive(2)"}
    return cs.hunt("sum(A * x) + tr(logm(A)) <= 1", variables=variables, out=out)
"""
IN_A_POOL = """
import multiprocessing
with multiprocessing.get_context("fork").Pool(1) as pool:
    try:
        print(*(pool.apply_async(hunt, [out]).get(100).verdict for out in ("one", "two")))
    except Exception as error:
        print(type(error).__name__, error)
"""


def python(script, **environment):
    command = [sys.executable, "-c", HUNT + script]
    return subprocess.check_output(command, env=os.environ | environment, text=True, timeout=150)


@pytest.mark.parametrize(
    "earlier",
    [
        "hunt('parent')",
        pytest.param(
            "import jax; jax.numpy.ones(2) + 1",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="it is told by /proc"),
        ),
    ],
)
def test_a_fork_after_jax_was_used_is_told_what_to_do(earlier):
    printed = python(earlier + IN_A_POOL)
    assert printed.startswith("BadInput") and "get_context('spawn')" in printed
    assert not os.path.exists("one")


def test_a_fork_before_jax_is_used_may_use_it_and_hunt():
    use = "jax.numpy.ones(2) + 1"
    script = f"import jax\nplain = hunt\ndef hunt(out): {use}; return plain(out)" + IN_A_POOL
    assert python(script) == "refuted refuted\n"


def test_the_callers_jax_settings_neither_hinder_a_hunt_nor_change():
    settings = {
        "JAX_NUMPY_RANK_PROMOTION": "raise",
        "JAX_NUMPY_DTYPE_PROMOTION": "strict",
        "JAX_DISABLE_JIT": "1",
        "JAX_DEBUG_NANS": "1",
        "JAX_DEBUG_INFS": "1",
        "JAX_TRANSFER_GUARD": "disallow_explicit",
        "JAX_CHECK_TRACER_LEAKS": "1",
        "JAX_ERROR_CHECKING_BEHAVIOR_NAN": "raise",
        "JAX_PLATFORMS": "cuda",
        "PYTHONWARNINGS": "error",
    }
    script = """
import conjsearch as cs, jax, numpy
numpy.seterr(all="raise")
before = dict(jax.config.values)
print(hunt("run").verdict)
try:
    cs.hunt("log(-1 - x * x) <= 0", variables={"x": "real()"}, starts=16)
except cs.BadInput as error:
    print("has no value" in str(error))
print(jax.config.values == before)
"""
    assert python(script, **settings).split() == ["refuted", "True", "True"]


def test_jaxs_own_cache_does_not_spoil_ours_or_lose_its_use(tmp_path):
    theirs = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "jax"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    script = "import jax, tempfile; print(hunt(tempfile.mkdtemp(dir='.')).verdict); "
    script += "jax.jit(lambda x: x + 1)(1)"
    entries = []
    # The second hunt would take its code from JAX's cache, and the third what the second stored.
    for ours in ("first", "second", "second"):
        assert python(script, CONJSEARCH_CACHE=ours, **theirs) == "refuted\n"
        entries.append({path.name: path.stat().st_ino for path in tmp_path.glob(f"{ours}/*/*")})
    assert entries[1] and entries[1].items() <= entries[2].items()
    assert [path.name.split("-")[0] for path in tmp_path.glob("jax/*-cache")] == ["jit__lambda"]


def test_a_new_hunt_or_bound_refuses_an_ambiguous_statement_before_it_writes():
    masked = cs.Conjecture("sum(x[array([True, True])]) <= c * sum(x)", {"x": "positive(2)"})
    with pytest.raises(cs.BadInput, match="True and False cannot select"):
        cs.hunt(masked, set={"c": 1}, out="run")
    with pytest.raises(cs.BadInput, match="True and False cannot select"):
        cs.bound(masked, "c", [1, 3], out="run")
    assert not os.path.exists("run")
