"""The shell command that repeats a run."""

import shlex
from collections.abc import Mapping
from typing import Any

from conjsearch import catalogue
from conjsearch.options import listed
from conjsearch.statements.files import read_statement
from conjsearch.statements.quantities import aim_of
from conjsearch.store.folder import RunSettings
from proofs_check.language.outline import meaning

_OPTIONS = {"variables": "var", "grid": "set"}  # any other key is the option of its name


def repeating_command(
    mapping: Mapping[str, Any], settings: RunSettings, budget: Mapping[str, Any], verb: str = "hunt"
) -> str:
    name, aim = settings.name, aim_of(mapping)
    is_bundled = (
        name in catalogue.names() and read_statement(catalogue.path(name)).mapping == mapping
    )
    words = [name] if is_bundled else _statement_words(mapping, settings)
    if verb == "prove":
        return shlex.join(["conjsearch", verb, *words])
    words += [f"--{key}={budget[key]:.15g}" for key in ("starts", "time") if budget.get(key)]
    words += ["--all"] * bool(budget.get("all"))
    words += [f"--{key}={getattr(settings, key)}" for key in ("seed", "strategy", "optimizer")]
    if aim:
        words = [mapping[aim], *(word for word in words if not word.startswith(f"--{aim}="))]
    return shlex.join(["conjsearch", aim or verb, *words])


def _statement_words(mapping: Mapping[str, Any], settings: RunSettings) -> list[str]:
    parts = {
        key: mapping.get(key, {}) for key in ("claim", "variables", "define", *meaning(mapping))
    }
    if settings.scales != (1.0,):
        parts["grid"] = {**parts["grid"], "scale": settings.scales}
    if "chart" in mapping.get("search", {}):
        parts["grid"] = {**parts["grid"], "chart": settings.chart}
    return [f"--{_OPTIONS.get(key, key)}={text}" for key in parts for text in _texts(parts[key])]


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={','.join(map(str, listed(items)))}" for name, items in value.items()]
    return listed(value)
