"""A Dask cluster as docs/cluster.md sets it up, with TLS, but on loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

from distributed import Client, Security

from support.harnesses import wait_until

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_HIDING = ("unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs "$0" && exec "$@"')


class Rig:
    def __init__(self, folder):
        self.folder, self.processes, self.security = folder, [], Security.temporary()
        certificate, key = self.security.tls_ca_file, self.security.tls_client_key
        self.config = {"distributed.comm.require-encryption": True, "distributed.comm.tls.ca-file": certificate}
        for role in ("client", "scheduler", "worker"):
            self.config |= {f"distributed.comm.tls.{role}.cert": certificate, f"distributed.comm.tls.{role}.key": key}

    def __enter__(self):
        facts = self.folder / "scheduler.json"
        self._start("scheduler", "--protocol", "tls", "--port", "0", "--scheduler-file", facts)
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
            self._start("worker", self.address, "--no-nanny", "--nthreads", "2", wrapper=hiding)
        wait_until(lambda: len(self.client.nthreads()) == number, 120)
        return [process for process in self.processes[1:] if process.poll() is None]

    def on_workers(self, code):
        self.client.run(lambda: exec(code, {}))

    def _start(self, *arguments, wrapper=()):
        variables = {"DASK_" + name.replace(".", "__").replace("-", "_").upper(): v for name, v in self.config.items()}
        variables |= {name: os.environ[name] for name in ("PATH", "DOCKER_HOST", "BENCHSEAL_CACHE")}
        command = [*wrapper, sys.executable, "-m", "dask", *arguments, *_LOOPBACK]
        environment = {name: str(value) for name, value in variables.items()}
        with Path(self.folder, "log").open("ab") as log:
            self.processes.append(subprocess.Popen(command, env=environment, cwd="/", stderr=log))
