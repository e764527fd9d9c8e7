"""Running a command line: each subcommand is a module with `register` and `run`."""

import contextlib
import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn, TextIO

from proofs_check.errors import BadInput

Arguments = Sequence[str] | None  # None for those of this process


class Exit(IntEnum):
    OK = 0
    REFUSED = 1  # a claim is refuted, or a certificate or proof is not accepted
    BAD_INPUT = 2
    FAILED = 3
    UNDECIDED = 4


class _Output:
    """A standard stream that keeps its first error, so that failing to print stops no work."""

    def __init__(self, stream: TextIO | None) -> None:
        self.error: OSError | None = OSError("it is closed") if stream is None else None
        self._stream = io.StringIO() if stream is None else stream
        if isinstance(stream, io.TextIOWrapper):
            # A title that the terminal cannot spell must not cost the user their result.
            stream.reconfigure(errors="backslashreplace")

    def write(self, text: str) -> int:
        self._try(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, method: Callable[..., Any], *arguments: str) -> None:
        try:
            if not self.error:
                method(*arguments)
        except OSError as error:
            self.error = error

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def load_commands(package: str, names: Sequence[str], argv: Arguments) -> Iterator[ModuleType]:
    """The package's module that the first argument names, or else all those listed."""
    first = (sys.argv[1:] if argv is None else argv)[:1]
    return (import_module(f"{package}.{name}") for name in set(first) & set(names) or names)


def dispatch(parser: ArgumentParser, commands: Iterable[ModuleType], argv: Arguments) -> int:
    """Run the subcommand that `argv` names. A verdict's status means that all was printed."""
    output: Any = _Output(sys.stdout)
    errors: Any = _Output(sys.stderr)
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        status = _run(parser, commands, argv)
        output.flush()
        if output.error and not isinstance(output.error, BrokenPipeError):  # as under `| head`
            print(
                f"failed: cannot write to standard output: {output.error}. "
                "The command's files, if it writes any, are not affected.",
                file=errors,
            )
        errors.flush()
    return Exit.FAILED if (output.error or errors.error) and status != Exit.BAD_INPUT else status


def _run(parser: ArgumentParser, commands: Iterable[ModuleType], argv: Arguments) -> int:
    try:
        subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
        for command in commands:
            command.register(subparsers).set_defaults(run=command.run)
        try:
            arguments = parser.parse_args(argv)
        except SystemExit as request:  # after --help, or a mistake in the options
            return Exit.BAD_INPUT if request.code else Exit.OK
        return int(arguments.run(arguments))
    except BadInput as error:
        print(f"error: {error}", file=sys.stderr)
        return Exit.BAD_INPUT
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return Exit.FAILED
    except BaseException as error:
        # Python's own exit status for a crash is 1, which scripts would read as a verdict.
        if sys.flags.dev_mode:
            sys.excepthook(type(error), error, error.__traceback__)
        print(f"failed: {type(error).__name__}: {error}", file=sys.stderr)
        return Exit.FAILED


def run_as_process(main: Callable[[], int]) -> NoReturn:
    """Exit with the status that `main` returns, or with `FAILED` if anything else happens."""
    status: int = Exit.FAILED
    try:
        # A file opened later would take a closed stream's number, and get what libraries print.
        while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
            os.set_inheritable(descriptor, True)
        os.close(descriptor)
        status = main()
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        # A normal exit would flush a failed stream again, and wait for any compilation to end.
        os._exit(status)
