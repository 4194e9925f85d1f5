"""A cluster that rarefind starts itself."""

import os
import sys

import pytest

from rarefind.configs.settings import ClusterSettings
from rarefind.pipeline import RarefindError
from rarefind.pipeline.runtime.jobs import start_jobs

from helpers import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="clusters run Linux")


@pytest.mark.parametrize(("kind", "line"), [("slurm", "#SBATCH -p short"), ("pbs", "#PBS -q short")])
def test_the_cluster_settings_become_jobs_with_one_thread_a_worker(monkeypatch, kind, line):
    from dask_jobqueue import JobQueueCluster

    asked = []
    monkeypatch.setattr(JobQueueCluster, "scale", lambda _, jobs: asked.append(jobs))  # there is no queue to submit to
    options = {"cores": 4, "memory": "8 GB", "queue": "short", "scheduler_options": {"host": "127.0.0.1"}}
    with start_jobs(ClusterSettings(wait_minutes=1, kind=kind, jobs=3, options=options)) as jobs:
        assert asked == [3] and line in jobs.job_script() and "--nthreads 1" in jobs.job_script()


@pytest.mark.parametrize(
    "option",
    [
        {"job_script_prologue": ["touch ran"]},
        {"python": "./mine"},
        {"queue": "short\ntouch ran"},
        {"local_directory": "$(touch ran)"},
        {"security": False},
        {"scheduler_options": {"preload": "mine.py"}},
        {"scheduler_options": {"dashboard_address": ":8787"}},
    ],
)
def test_a_projects_settings_can_run_no_command_and_cannot_open_the_cluster(option):
    with pytest.raises(RarefindError, match=r"No job was submitted.*jobqueue\.yaml"):
        start_jobs(
            ClusterSettings(wait_minutes=1, kind="slurm", jobs=1, options={"cores": 1, "memory": "1GB", **option})
        )


@pytest.mark.slow
def test_its_own_worker_joins_and_nobody_else_can(tmp_path, monkeypatch):
    from distributed import Client
    from distributed.comm.core import FatalCommClosedError
    from distributed.security import Security

    # A queue that runs each job at once, on this machine.
    (tmp_path / "sbatch").write_text('#!/bin/sh\nbash -c "$(cat "$1")" >/dev/null 2>&1 &\necho $!\n')
    (tmp_path / "scancel").write_text('#!/bin/sh\nkill "$1" 2>/dev/null\ntrue\n')
    for name in ("sbatch", "scancel"):
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("RAREFIND_HOME", str(tmp_path / "home"))
    settings = ClusterSettings(
        wait_minutes=1, kind="slurm", jobs=1, options={"cores": 1, "memory": "2GB", "interface": "lo"}
    )
    with start_jobs(settings) as jobs, Client(jobs, set_as_default=False) as client:
        wait_until(client.nthreads)
        assert client.submit(abs, -2).result() == 2
        keys = list((tmp_path / "home").iterdir())
        assert keys and {key.stat().st_mode & 0o077 for key in keys} == {0}
        assert "--dashboard-address 127.0.0.1:0" in jobs.job_script()
        assert jobs.scheduler.http_server.address == "127.0.0.1"
        plain = jobs.scheduler_address.replace("tls://", "tcp://")
        for address, security in ((plain, None), (jobs.scheduler_address, Security.temporary())):
            with pytest.raises((OSError, TimeoutError, FatalCommClosedError)):
                Client(address, security=security, timeout=2, set_as_default=False)
