"""A Ray cluster on this machine that talks to nothing but the loopback address."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# Each node has one CPU. Giving their numbers keeps Ray from asking a cloud whether the machine has GPUs or TPUs.
_NODES = """
import os, sys, time, ray
from ray._private.node import Node
from ray._private.parameter import RayParams

sizes = dict(num_cpus=1, num_gpus=0, resources={"TPU": 0}, object_store_memory=80 * 2**20)
quiet = dict(include_dashboard=False, log_to_driver=False)
head = ray.init("local", **quiet, _node_ip_address="127.0.0.1", _temp_dir=os.getcwd(), **sizes)
address = head.address_info["gcs_address"]
places = dict(gcs_address=address, node_ip_address="127.0.0.1", temp_dir=os.getcwd(), node_manager_port=0)
ports = dict(min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0, include_log_monitor=False)
others = [Node(RayParams(**places, **ports, **sizes), head=False) for _ in range(int(sys.argv[1]) - 1)]

def becomes_busy():
    # A node is idle for a moment between two jobs, and Ray's count of free CPUs lags, so one look is not enough.
    busy_looks = 0
    for _ in range(300):
        busy_looks = 0 if ray.available_resources().get("CPU") else busy_looks + 1
        if busy_looks == 5:
            return True
        time.sleep(0.1)
    return False

print(address, flush=True)
for _ in sys.stdin:
    busy = becomes_busy()
    others.pop().kill_all_processes(check_alive=False, allow_graceful=False, wait=True)
    print("busy" if busy else "idle", flush=True)
for node in others:
    node.kill_all_processes(check_alive=False, wait=True)
ray.shutdown()
"""


@dataclass
class LocalRay:
    """`environment` is what a process needs to join the cluster at `address`."""

    address: str
    environment: dict[str, str]
    process: subprocess.Popen[str]

    def kill_a_node(self) -> bool:
        """Kill a node other than the head, without warning, once every node has work. False if that never came."""
        assert self.process.stdin and self.process.stdout
        print(file=self.process.stdin, flush=True)
        return next(line for line in self.process.stdout if line.strip() in ("busy", "idle")).strip() == "busy"


@contextmanager
def local_ray(nodes: int = 1) -> Iterator[LocalRay]:
    with tempfile.TemporaryDirectory(prefix="r", ignore_cleanup_errors=True) as folder:  # Socket paths must be short.
        # Unless its home describes a cluster, Ray asks the clouds' metadata servers where it is. And only a cluster
        # that `ray.init` started keeps quiet about having its statistics turned off.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        private = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token"}
        environment = os.environ | private | {"HOME": folder, "USERPROFILE": folder}
        command = [sys.executable, "-c", _NODES, str(nodes)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, text=True) as process:
            assert process.stdout
            address = process.stdout.readline().strip()
            if not address.startswith("127.0.0.1:"):
                raise RuntimeError(f"Ray did not start on the loopback address: {address!r}")
            yield LocalRay(address, environment, process)
