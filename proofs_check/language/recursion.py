"""Calls of definitions that lead back to themselves. Each distinct call is read once."""

from collections.abc import Callable, Hashable
from typing import Any

from proofs_check.graph import Junction, Node
from proofs_check.language.builder import Builder, Value, rational, value_name
from proofs_check.language.limits import MAX_RECURSION
from proofs_check.language.messages import Fault, quoted

# Levels of nesting past which a call is left for the outermost one to read, on a short stack.
_LEVELS = 40
Known = dict[Any, Value]  # the values of calls, and each cycle's `Calls`
Calls = dict[Hashable, Callable[[], Value]]  # begun and not finished, the outermost first


class _Deferral(Exception):
    """Its argument is the calls of which the last is to be read before the others start again."""


def call(
    g: Builder, known: Known, cycle: Any, depth: int, name: str, args: list[Value], read: Callable
) -> Value:
    """The value of name(*args), which `read` finds, for one of a cycle of definitions."""
    key = name, *[_key(g, value) for value in args]
    if key in known:
        return known[key]
    calls: Calls = known.setdefault((Calls, cycle), {})
    if key in calls or len(calls) >= MAX_RECURSION:
        shown = quoted(f"{name}({', '.join(map(value_name, args))})")
        rule = f"goes over {MAX_RECURSION:,} calls deep, and has reached {shown}"
        rule = f"never ends: {shown} needs its own value" if key in calls else rule
        raise Fault(f"this recursion {rule}.")
    calls[key] = read
    if len(calls) == 1:
        _finish_all(g, known, calls)
    elif depth > _LEVELS:
        raise _Deferral(calls)
    else:
        _finish_last(g, known, calls)
    return known[key]


def _finish_all(g: Builder, known: Known, calls: Calls) -> None:
    try:
        while calls:
            try:
                _finish_last(g, known, calls)
            except _Deferral as deferral:
                if deferral.args[0] is not calls:
                    raise
    finally:
        calls.clear()


def _finish_last(g: Builder, known: Known, calls: Calls) -> None:
    key, read = next(reversed(calls.items()))
    value = known[key] = read()
    del calls[key]
    if isinstance(value, Node) and value.shape:
        g.structure.words.of(value)  # later, that would recurse through all the calls


def _key(g: Builder, value: Value) -> Any:
    """Equal for equal arguments, such as n - 2 and n - 1 - 1, whose nodes differ."""
    g.budget.spend(len(value.comparisons) if isinstance(value, Junction) else 1)  # to hash it
    if isinstance(value, tuple):
        return type(value), *[_key(g, item) for item in value]
    number = rational(value)
    return value if number is None else (type(number), number)
