"""Starting Ray so that it uses loopback alone, or contacts only the nodes of its cluster.

With its defaults Ray listens on every interface, and sends requests to cloud metadata addresses
even when usage statistics are off. Try any change to this file in a network namespace that leads
nowhere.
"""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

OBJECT_STORE_BYTES = 100 << 20
# With "0", Ray takes loopback for any address that it is not given. Otherwise it picks the
# interface that leads to a public server. Despite the name, it applies on Linux too.
_CHOOSE_INTERFACE = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


def loopback_environment(inherited: Mapping[str, str], folder: Path) -> dict[str, str]:
    """The environment in which to import and start a private Ray, with `folder` as its home."""
    kept = {name: value for name, value in inherited.items() if not name.startswith("RAY_")}
    return _quiet_environment(kept, folder) | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}


def _quiet_environment(inherited: Mapping[str, str], folder: Path) -> dict[str, str]:
    # Finding this file, Ray does not ask the network which cloud it is on.
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    kept = {name: value for name, value in inherited.items() if not name.lower().endswith("_proxy")}
    return kept | {
        "HOME": str(folder),
        _CHOOSE_INTERFACE: "0",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        # A head not started by `ray.init` reports that statistics are off. This is no URL.
        "RAY_USAGE_STATS_REPORT_URL": "nowhere",
        "RAY_AUTH_MODE": "token",
    }


def _import_ray(environment: dict[str, str]) -> Any:
    """Ray reads its environment as it loads, so this process must not have imported it yet."""
    # Compiled code belongs in the user's home, and a worker's threads would grow with the cores.
    defaults = {"XDG_CACHE_HOME": os.path.expanduser("~/.cache")}
    defaults["RAY_worker_num_grpc_internal_threads"] = "2"
    os.environ.clear()
    os.environ.update(defaults | environment)
    import ray
    from ray._private import ray_constants

    if ray_constants.ENABLE_RAY_CLUSTER:
        raise RuntimeError("Ray would choose its own network, so it was not started")
    return ray


def _capacity(cpus: int, gpus: int | None) -> dict[str, Any]:
    return {
        "num_cpus": cpus,
        "num_gpus": gpus,
        "resources": {"TPU": 0},  # looking for one can query a metadata address
        "object_store_memory": OBJECT_STORE_BYTES,
        "include_dashboard": False,
    }


def start_private(folder: Path, cpus: int, gpus: int) -> Any:
    """Start Ray on loopback, and return the module."""
    ray = _import_ray(loopback_environment(os.environ, folder))
    _init(ray, address="local", _temp_dir=str(folder), **_capacity(cpus, gpus))
    return ray


def start_node(folder: Path, cpus: int, own: str, head: str | None, port: int) -> Any:
    """Start a node at the address `own`, with the user's token. With no `head`, it is the head.

    `ray start` refuses to add a node in this environment, so this takes its steps.
    """
    _import_ray(_quiet_environment(os.environ, folder))
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    place = {"gcs_address": f"{head}:{port}"} if head else {"gcs_server_port": port}
    options = RayParams(
        node_ip_address=own, temp_dir=str(folder), no_monitor=True, **place, **_capacity(cpus, None)
    )
    return Node(options, head=not head, shutdown_at_exit=False, spawn_reaper=False)


def join(address: str) -> Any:
    """Join the user's cluster with their token and network settings. This starts no head."""
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"  # or the working directory is uploaded
    os.environ.setdefault(_CHOOSE_INTERFACE, "0")  # a driver has the address of its node
    if os.environ.get("RAY_ADDRESS") == "local":  # it would turn "auto" into a start
        del os.environ["RAY_ADDRESS"]
    import ray

    _init(ray, address=address)
    return ray


def _init(ray: Any, **options: Any) -> None:
    # Any other job has this working directory put first on its workers' import path.
    job = ray.job_config.JobConfig(_client_job=True)
    ray.init(job_config=job, log_to_driver=False, **options)
