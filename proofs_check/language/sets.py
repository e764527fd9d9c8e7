"""Reading a domain's arguments, and the facts that it gives its variable."""

from proofs_check.domains import OPTIONS, SETS, C, Domain
from proofs_check.graph import Node, Op, not_negative
from proofs_check.language import builder
from proofs_check.language.arrays import adjoint, matmul
from proofs_check.language.builder import Builder, Value, integer, integers, load, value_name
from proofs_check.language.messages import Fault, quoted


def make_domain(g: Builder, name: str, args: list[Value], options: dict[str, Value]) -> Domain:
    declared, bounds = SETS[name], None
    if taken := declared.bound_arguments:
        bounds, args = load("bounds:read")(g, name, args[:taken]), args[taken:]
    elif C.BOUNDED in declared.constraints:
        bounds = g.node(0), g.node(1)
    allowed = [*declared.options.split(), "count"]
    if "loops" in allowed and "loops" not in options and len(args) == len(declared.arguments) + 1:
        args, options = args[:-1], options | {"loops": args[-1]}
    for option in options:
        if option not in allowed:
            raise Fault(f"`{name}` has no option {quoted(option)}. It takes {', '.join(allowed)}.")
    loops = _flag(options, "loops")
    count = integer(options["count"], "`count`", 1) if "count" in options else None
    shape = _shape(name, args, options.get("kraus"))
    is_complex = _flag({"complex": declared.is_complex} | options, "complex")
    builder.check_size(shape if count is None else (count, *shape))
    rank = integer(options["rank"], "`rank`", 1) if "rank" in options else None
    if rank and C.SUM_TO_IDENTITY in declared.constraints and rank * shape[0] < shape[-1]:
        raise Fault(f"this domain is empty: so few matrices of rank {rank} cannot sum to I.")
    rank = rank if rank and rank < min(shape[-2:]) else None
    further = [(key, _option(options, key)) for key in OPTIONS if options.get(key) is not None]
    given = tuple((key, value) for key, value in further if value is not False)
    domain = Domain(name, shape, is_complex, rank, count, bounds, loops, given)
    if declared.file:
        load(f"{declared.file}:check_domain")(domain)
    return domain


def _option(options: dict[str, Value], name: str) -> int:
    least = OPTIONS[name].least
    return _flag(options, name) if least is None else integer(options[name], f"`{name}`", least)


def _flag(options: dict[str, Value], name: str) -> bool:
    flag = options.get(name, False)
    if isinstance(flag, Node) and flag.value in (0, 1):
        flag = flag.value
    if flag not in (False, True):
        raise Fault(f"`{name}` must be True or False, and this is {value_name(flag)}.")
    return bool(flag)


def _shape(name: str, args: list[Value], kraus: Value) -> tuple[int, ...]:
    declared = SETS[name]
    if declared.arguments == "*":
        return integers(args[0] if len(args) == 1 else tuple(args), "a size", 1)
    form = f"`{name}({', '.join(declared.arguments)})`"
    if len(args) != len(declared.arguments):
        scalar = "" if args else " A real scalar is `real()`."
        raise Fault(f"the form is {form}, with options by name.{scalar}")
    sizes = dict(zip(declared.arguments, integers(tuple(args), "a size", 1), strict=True))
    if C.TRACE_PRESERVING in declared.constraints:
        sizes["k"] = load("channels:count_operators")(kraus, **sizes)
    shape = tuple(sizes[letter] for letter in declared.shape)
    if C.ORTHONORMAL_COLUMNS in declared.constraints and shape[0] < shape[1]:
        raise Fault(f"this domain is empty: {form} needs {' >= '.join(declared.shape)}.")
    return shape


def bind(g: Builder, name: str, domain: Domain) -> Value:
    """What the variable's name stands for."""
    array, function = variable(g, name, domain), domain.stand_in.function
    return load(function)(g, array) if function else array


def variable(g: Builder, name: str, domain: Domain) -> Node:
    """The array that a witness gives."""
    has = domain.constraints.__contains__
    above_zero = domain.bounds is not None and not_negative(domain.bounds[0])
    array = g.learn(
        g.make(Op.VARIABLE, shape=domain.shape, attrs=(name,)),
        real=not domain.complex,
        nonnegative=has(C.NONNEGATIVE) or has(C.POSITIVE) or above_zero,
        hermitian=has(C.HERMITIAN),
        psd=has(C.PSD),
        unit_diagonal=has(C.UNIT_DIAGONAL),
        rank=domain.rank,
    )
    if has(C.ZERO_DIAGONAL):
        g.structure.hollow.add(array)
    return array


def gram(g: Builder, W: Node) -> Node:
    return g.learn(matmul(g, adjoint(g, W), W), psd=True, unit_diagonal=True)
