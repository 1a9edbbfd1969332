"""A real Dask scheduler and workers, each worker with a cache folder of its own."""

import json
import os
import subprocess
import sys

from pytest_ifevalcode.sandbox.toolchains import toolchain_home
from tests.background import wait_until

# Where it has no host, Dask finds its own address by aiming a socket at a public one. Each process
# is given a host, and this makes sure of it: only the scheduler's may be aimed at.
_DASK = """
import sys, dask.cli, distributed.utils

scheduler_host = sys.argv.pop(1)
find_own_address = distributed.utils._get_ip

def by_way_of_the_scheduler(host, port, family):
    assert host == scheduler_host, f"Dask was about to aim at {host}"
    return find_own_address(host, port, family)

distributed.utils._get_ip = by_way_of_the_scheduler
dask.cli.run_cli()
"""


class DaskCluster:
    def __init__(self, folder, host="127.0.0.1", certificate=None):
        """`certificate` is a file with a key too. It serves every party, and as their authority."""
        self.folder = folder
        self.certificate = certificate
        self.host = host
        self.workers = {}
        self._processes = []

    def __enter__(self):
        self.folder.mkdir(exist_ok=True)
        described = self.folder / "scheduler.json"
        arguments = ["scheduler", "--port=0", f"--scheduler-file={described}"]
        self.scheduler = self._start("scheduler", arguments, self.host)
        try:
            wait_until(lambda: described.exists() and described.read_text().endswith("}"))
        except BaseException:
            self.__exit__()
            raise
        self.address = json.loads(described.read_text())["address"]
        return self

    def __exit__(self, *exception):
        for process in self._processes:
            process.kill()
            process.wait()

    def add_worker(self, name, slots, host="127.0.0.1", launcher=(), **variables):
        """Start a worker that has no key. It shares only the toolchains, which are slow to get."""
        self.cache_of(name).mkdir(parents=True)
        toolchain_home().mkdir(parents=True, exist_ok=True)
        (self.cache_of(name) / "toolchains").symlink_to(toolchain_home())
        variables.setdefault("XDG_CACHE_HOME", str(self.cache_of(name).parent))
        arguments = ["worker", self.address, f"--name={name}", f"--nthreads={slots}", "--no-nanny"]
        self.workers[name] = self._start(name, arguments, host, launcher, **variables)

    def cache_of(self, name):
        return self.folder / name / "ifevalcode"

    def log_of(self, name):
        return (self.folder / f"{name}.log").read_text()

    def wait_for(self, *names):
        wait_until(lambda: all("Registered to" in self.log_of(name) for name in names))

    def _start(self, name, arguments, host, launcher=(), **variables):
        environment = {key: value for key, value in os.environ.items() if "API_KEY" not in key}
        environment["DASK_TEMPORARY_DIRECTORY"] = str(self.folder)
        command = [*launcher, sys.executable, "-c", _DASK, self.host, *arguments]
        # With no dashboard, Dask still serves its health over HTTP, by default on every interface.
        command += [f"--host={host}", "--no-dashboard", f"--dashboard-address={host}:0"]
        if self.certificate:
            command += ["--protocol=tls", f"--tls-ca-file={self.certificate}"]
            command += [f"--tls-cert={self.certificate}"]
        with open(self.folder / f"{name}.log", "w") as log:
            process = subprocess.Popen(
                command, cwd=self.folder, env=environment | variables, stdout=log, stderr=log
            )
        self._processes.append(process)
        return process
