"""A Dask cluster as the manual sets it up, with TLS, but on this machine."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from ipaddress import ip_address
from pathlib import Path

from distributed import Client, Security

from support.harnesses import wait_until

_NO_PAGES = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_HIDING = ("unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs "$0" && exec "$@"')


@contextmanager
def second_host():
    """A network namespace with a cable to this machine and no other route. Yields our address, its own and its name."""
    name = f"seal{os.getpid()}"
    here, there = (str(ip_address("198.18.0.0") + os.getpid() % 2**15 * 4 + end) for end in (1, 2))  # a range for tests

    def ip(command):
        subprocess.run(["ip", *command.split()], check=True)

    ip(f"netns add {name}")
    try:
        ip(f"link add {name} type veth peer name cable netns {name}")
        ip(f"address add {here}/30 dev {name}")
        ip(f"link set {name} up")
        ip(f"-n {name} address add {there}/30 dev cable")
        ip(f"-n {name} link set cable up")
        ip(f"-n {name} link set lo up")
        yield here, there, name
    finally:
        ip(f"netns delete {name}")  # the cable goes with it


class Rig:
    def __init__(self, folder, here="127.0.0.1", there="127.0.0.1", namespace=None):
        self.here, self.there, self.on_their_host = here, there, ("ip", "netns", "exec", namespace) if namespace else ()
        self.folder, self.processes, self.security = folder, [], Security.temporary()
        certificate, key = self.security.tls_ca_file, self.security.tls_client_key
        self.config = {"distributed.comm.require-encryption": True, "distributed.comm.tls.ca-file": certificate}
        for role in ("client", "scheduler", "worker"):
            self.config |= {f"distributed.comm.tls.{role}.cert": certificate, f"distributed.comm.tls.{role}.key": key}

    def __enter__(self):
        facts = self.folder / "scheduler.json"
        self._start("scheduler", "--host", self.here, "--protocol", "tls", "--port", "0", "--scheduler-file", facts)
        wait_until(lambda: facts.exists() and facts.read_text().endswith("}"))
        self.address = json.loads(facts.read_text())["address"]
        self.client = Client(self.address, security=self.security, set_as_default=False)
        return self

    def __exit__(self, *_):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()

    def have_workers(self, number):
        """Where the test may do so, the driver's folders are hidden from them."""
        alive = [process for process in self.processes[1:] if process.poll() is None]
        for process in alive[number:]:
            process.kill()
            process.wait()
        hiding = (*_HIDING, self.folder.parent) if os.geteuid() == 0 else ()
        for _ in range(number - len(alive)):
            flags = ("--host", self.there, "--no-nanny", "--nthreads", "2")
            self._start("worker", self.address, *flags, wrapper=(*self.on_their_host, *hiding))
        wait_until(lambda: len(self.client.nthreads()) == number, 120)
        return [process for process in self.processes[1:] if process.poll() is None]

    def on_workers(self, code):
        self.client.run(lambda: exec(code, {}))

    def _start(self, *arguments, wrapper=()):
        variables = {"DASK_" + name.replace(".", "__").replace("-", "_").upper(): v for name, v in self.config.items()}
        variables |= {name: os.environ[name] for name in ("PATH", "DOCKER_HOST", "BENCHSEAL_CACHE")}
        command = [*wrapper, sys.executable, "-m", "dask", *arguments, *_NO_PAGES]
        environment = {name: str(value) for name, value in variables.items()}
        with Path(self.folder, "log").open("ab") as log:
            self.processes.append(subprocess.Popen(command, env=environment, cwd="/", stderr=log))
