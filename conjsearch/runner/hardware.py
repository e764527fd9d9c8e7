"""The machines and devices that a user asked for, checked before anything starts."""

import os
import re
import socket
from dataclasses import dataclass
from typing import Any, Self

from conjsearch.devices import Device, gpu_count
from conjsearch.options import choice, whole_number
from proofs_check.errors import BadInput

MAX_WORKERS = 4096
CONNECT_SECONDS = 5.0


@dataclass(frozen=True)
class Hardware:
    workers: int | None = None
    address: str | None = None  # of a running Ray cluster
    device: Device = Device.CPU  # where work begins
    may_add_gpu: bool = False  # to work that began on the CPU

    @classmethod
    def of_options(cls, workers: Any, address: Any, device: Any) -> Self:
        # Ray takes "local" as an order to start a cluster, with its unsafe defaults.
        form = r"auto|[\w.:\[\]-]+:\d{1,5}"
        if address is not None and not (isinstance(address, str) and re.fullmatch(form, address)):
            raise BadInput(
                "--address is HOST:PORT of a running Ray cluster's head, or auto, not "
                f"{address!r}. To start Ray on this machine, use --workers N instead."
            )
        if address and address != "auto":
            address = _reached(address)
        if workers is not None:
            workers = whole_number("--workers", workers, 1, MAX_WORKERS)
        if choice("--device", device, ("auto", *Device)) == "auto":
            return cls(workers, address, may_add_gpu=not (workers or address))
        # Only now, since even counting the GPUs takes hold of them, and takes seconds.
        if device == Device.GPU and not (address or gpu_count()):
            raise BadInput(
                "--device gpu needs a GPU that JAX can see, and it sees none. "
                "Install conjsearch with its [cuda] extra, or use --device cpu."
            )
        return cls(workers, address, Device(device))


def _reached(address: str) -> str:
    """The head's address, once it has answered. Ray itself would keep trying for minutes."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS) as connection:
            number = connection.getpeername()[0]
    except (OSError, OverflowError, UnicodeError) as error:
        raise BadInput(
            f"--address must be that of a running Ray head, but {address} does not answer "
            f"({error}). Use the address that `ray start --head` printed."
        ) from error
    if os.environ.get("RAY_USE_TLS"):
        return address  # the head's certificate may hold its name alone
    # Given a name, Ray asks the name servers at each connection, even for one in /etc/hosts.
    return f"[{number}]:{port}" if ":" in number else f"{number}:{port}"
