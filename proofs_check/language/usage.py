"""Saying how a built-in function is called, once a call of it has failed."""

import inspect
from collections.abc import Callable

from proofs_check.language.builder import Value
from proofs_check.language.messages import Fault


def check(name: str, function: Callable, args: list[Value], options: dict[str, Value]) -> None:
    """Raise a `Fault` unless the arguments fit the function, less its Builder."""
    parameters = list(inspect.signature(function).parameters.values())[1:]
    signature = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    try:
        signature.bind(*args, **options)
    except TypeError as error:
        usage = str(signature).replace("*, ", "").replace("Fraction(1, 2)", "1/2")
        advice = " Give an axis by name, as in `axis=0`." * ("axis" in signature.parameters)
        raise Fault(f"{error}. The form is `{name}{usage}`.{advice}") from None
