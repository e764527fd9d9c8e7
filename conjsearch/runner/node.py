"""Making this machine a node of a Ray cluster that contacts only its own nodes."""

import json
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Sequence
from ipaddress import ip_address
from pathlib import Path
from time import monotonic, sleep
from typing import NoReturn

from conjsearch.machine import usable_workers
from conjsearch.runner import janitor, ray_setup
from proofs_check.errors import BadInput

HEAD_SECONDS = 300.0  # the nodes of a job start together, so the head may not be up yet
_UP = "up\n"


def serve(address: str, head: bool, workers: int | None, command: Sequence[str]) -> NoReturn:
    """Be a node until Ray stops. With a command, become that, and be a node until it ends."""
    if not os.environ.get("RAY_AUTH_TOKEN"):
        raise BadInput(
            "whoever can reach a node can run code on it, so every node and the hunt need one "
            "secret in RAY_AUTH_TOKEN. Try: export RAY_AUTH_TOKEN=$(openssl rand -hex 32)"
        )
    if workers is not None and workers < 0:
        raise BadInput(f"--workers is a whole number from 0, not {workers}.")
    if command and not shutil.which(command[0]):
        raise BadInput(f"there is no command {command[0]!r} to run on the node.")
    host, port = _resolved(address)
    if head:
        _check_ours(host, port)
    cpus = usable_workers() if workers is None else workers
    order = [cpus, host, None, port] if head else [cpus, _reach(host, port), host, port]

    os.environ["RAY_AUTH_MODE"] = "token"
    node = janitor.start(__name__, [json.dumps(order)], stdout=subprocess.PIPE)
    assert node.stdin and node.stdout
    news = node.stdout.readline().decode()
    if news == _UP and command:
        os.set_inheritable(node.stdin.fileno(), True)
        os.execvp(command[0], list(command))
    if news == _UP:
        print(f"A node with {cpus} workers is up at {order[1]}.", file=sys.stderr, flush=True)
        news = node.stdout.readline().decode()
    raise RuntimeError(f"Ray stopped on this node: {news.strip() or 'its process was killed'}")


def _resolved(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and "/" not in host and port.isdecimal() and 0 < int(port) < 2**16):
        raise BadInput(
            f"the head's address is HOST:PORT, with a port from 1 to 65535, not {address!r}. "
            "Try node1:6379."
        )
    try:
        number = ip_address(socket.gethostbyname(host))
    except (OSError, UnicodeError) as error:
        raise BadInput(f"the head's host {host!r} has no IPv4 address ({error}).") from error
    if number.is_loopback or number.is_unspecified:
        raise BadInput(
            f"the head needs an address that other nodes can reach, and here {host!r} is "
            f"{number}. Give one from `hostname -I`. On one machine, use `hunt --workers N`."
        )
    return str(number), int(port)


def _check_ours(host: str, port: int) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise BadInput(
            f"--head needs an address of this machine with a free port, and {host}:{port} is "
            f"not one ({error.strerror}). Choose another, or use --join on the other nodes."
        ) from error


def _reach(host: str, port: int) -> str:
    """Wait for the head, and return this machine's address on the way to it."""
    print(f"Waiting up to {HEAD_SECONDS:.0f} s for the head at {host}:{port}.", file=sys.stderr)
    deadline = monotonic() + HEAD_SECONDS
    while True:
        try:
            with socket.create_connection((host, port), timeout=5) as connection:
                return str(connection.getsockname()[0])
        except OSError as error:
            if monotonic() > deadline:
                raise BadInput(
                    f"no head answered at {host}:{port} in {HEAD_SECONDS:.0f} s ({error}). "
                    "Start one there with `conjsearch node --head`."
                ) from error
        sleep(0.5)


def _host(folder: Path) -> None:
    """Tell standard output when the node is up, and then why it is down."""
    news = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    try:
        node = ray_setup.start_node(folder, *json.loads(sys.argv[1]))
    except Exception as error:
        news.write(" ".join(f"{type(error).__name__}: {error}".split()) + "\n")
        return
    news.write(_UP)
    while not (dead := {name for name, _ in node.dead_processes()} & {"raylet", "gcs_server"}):
        sleep(1)
    news.write(f"its {min(dead)} ended, as it does when the head is lost\n")


if __name__ == "__main__":
    janitor.supervise(_host, sys.stdout.fileno())
