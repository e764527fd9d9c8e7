"""`conjsearch node` and the manual's SLURM script, on hosts that are network namespaces."""

import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import conjsearch as cs
from conjsearch.cli import main

MANUAL = Path(__file__).parents[2] / "docs" / "large-runs.md"
STARTS = 600_000  # for the job to last until the second node works
CLAIM = """
claim = "sum(x * x) >= -1"
variables = { x = "vector(2)" }
search = { strategy = "descent" }
"""
# Two hosts on one cable, with no route to anywhere else. The kernel counts each attempt to find
# one, a name server's or a metadata address included.
HOSTS = """
set -e
hostname first
printf '127.0.0.1 localhost\\n10.77.0.1 first\\n' >hosts
mount --bind hosts /etc/hosts
unshare --net sleep 1000 >/dev/null & export second=$!
while [ "$(readlink /proc/$second/ns/net)" = "$(readlink /proc/$$/ns/net)" ]; do sleep 0.01; done
ip link add cable type veth peer name cable netns $second
plug() { echo "ip link set lo up; ip address add 10.77.0.$1/24 dev cable; ip link set cable up"; }
sh -ec "$(plug 1)"
nsenter --target $second --net sh -ec "$(plug 2)"
echo $second
bash job.sh >account && echo 0 || echo $?
read go
ip link delete cable
bash -c 'echo >/dev/udp/10.77.0.2/9' 2>/dev/null || echo unplugged
read go
"""
SRUN = """#!/bin/sh
while [ "${1#--}" != "$1" ]; do shift; done
exec nsenter --target $second --net unshare --pid --mount-proc --kill-child "$@"
"""


def unroutable(pid):
    """How often processes of this one's host have aimed at an address beyond its cable."""
    names, counts = map(str.split, Path(f"/proc/{pid}/net/snmp").read_text().splitlines()[:2])
    return int(counts[names.index("OutNoRoutes")])


@pytest.fixture
def job_environment(tmp_path):
    probe = "unshare -rnupf --mount-proc ip link add cable type veth"
    if subprocess.run(probe, shell=True, capture_output=True).returncode:
        pytest.skip("needs Linux's user and network namespaces, and iproute2")
    (tools := tmp_path / "bin").mkdir()
    ours = f'#!/bin/sh\nexec "{sys.executable}" -m conjsearch "$@"'
    for name, text in {"srun": SRUN, "conjsearch": ours}.items():
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)
    scratch = tempfile.mkdtemp(dir="/tmp")  # short, for Ray's sockets
    yield os.environ | {
        "PATH": f"{tools}:{os.environ['PATH']}",
        "TMPDIR": scratch,
        "SLURM_JOB_NUM_NODES": "2",
    }
    shutil.rmtree(scratch, ignore_errors=True)


def test_the_slurm_script_outlives_a_node_and_contacts_no_other_host(durability, job_environment):
    [script] = re.findall(
        r"```sh\n(#!/bin/bash\n#SBATCH --nodes=4.*?)```", MANUAL.read_text(), re.S
    )
    script = script.replace("10000000", str(STARTS)).replace("node --", "node --workers 1 --")
    Path("job.sh").write_text(script)
    Path("claim.toml").write_text(CLAIM)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    command = ["unshare", "-rnum", "bash", "-c", HOSTS]
    with subprocess.Popen(command, env=job_environment, **pipes) as head:
        try:
            second = int(head.stdout.readline())

            def busy_on_second():
                for process in psutil.Process(head.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):  # the script's own commands come and go
                        if process.name() == "unshare" and durability.busy_workers(process.pid):
                            return process

            def has_ended():
                return bool(select.select([head.stdout], [], [], 0)[0])

            if (node := durability.wait_for(lambda: busy_on_second() or has_ended())) is not True:
                node.kill()
            assert head.stdout.readline() == "0\n"
            assert (unroutable(head.pid), unroutable(second)) == (0, 0)
            if node is True:
                pytest.skip("the job ended before the second node was seen at work")
            print(file=head.stdin)
            assert head.stdout.readline() == "unplugged\n" and unroutable(head.pid) > 0
        finally:
            durability.kill_tree(head.pid)
    alone = cs.hunt("claim.toml", starts=STARTS, workers=1)
    assert cs.read_run("overnight").table.equals(alone.table)
    # Only the lost node's folder is left.
    durability.wait_for(
        lambda: len(list(Path(job_environment["TMPDIR"]).glob("conjsearch-*"))) == 1
    )


@pytest.mark.parametrize(
    ("token", "words", "message"),
    [
        ("", ["--head", "127.0.0.1:6379"], "export RAY_AUTH_TOKEN"),
        ("secret", ["--head", "127.0.1.1:6379"], "other nodes can reach"),
        ("secret", ["--join", "0.0.0.0:6379"], "other nodes can reach"),
        ("secret", ["--join", "node1"], "not 'node1'"),
        ("secret", ["--join", "127.0.0.1:70000"], "HOST:PORT"),
        ("secret", ["--join", "127.0.0.1:1", "--workers", "-1"], "not -1"),
        ("secret", ["--head", "127.0.0.1:1", "--", "no-such-command", "-x"], "'no-such-command'"),
        ("secret", ["--head", "127.0.0.1:1", "no-such", "--workers", "-1", "-x"], "'no-such'"),
        ("secret", ["--join", "ray://127.0.0.1:6379"], "HOST:PORT"),
    ],
)
def test_a_node_is_refused_before_ray_starts(token, words, message, monkeypatch, capsys):
    monkeypatch.setenv("RAY_AUTH_TOKEN", token)
    assert main(["node", *words]) == 2
    assert message in capsys.readouterr().err
