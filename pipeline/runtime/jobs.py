"""Starting a Dask cluster of our own through Slurm or PBS. It takes only its own workers."""

import re
import shlex
import sys
from collections.abc import Collection, Mapping
from typing import Any

from ...configs.io.errors import RarefindError
from ...configs.io.home import home_folder
from ...configs.settings import ClusterSettings

# The options go into a shell script, and a project may be somebody else's. So it can only ask for resources.
JOB_OPTIONS = (
    "cores", "memory", "processes", "queue", "account", "project", "walltime", "interface", "job_cpu", "job_mem",
    "job_name", "resource_spec", "death_timeout", "local_directory", "log_directory",
)  # fmt: skip
SCHEDULER_OPTIONS = ("host", "port", "interface", "contact_address")
PLAIN_VALUE = re.compile(r"[\w/$][\w.,:=+/@$-]*|[\d.]+ [A-Za-z]+")  # one word, or a size such as "32 GB"
# The scheduler and each worker serve HTTP with no password, even with no dashboard.
LOOPBACK = "127.0.0.1:0"


def start_jobs(settings: ClusterSettings) -> Any:
    """The cluster, with its jobs submitted. The account's own jobqueue.yaml applies too, and may hold commands."""
    import dask.config
    from dask_jobqueue import PBSCluster, SLURMCluster

    def configured(name: str) -> Any:
        return dask.config.get(f"jobqueue.{settings.kind}.{name}", None)

    options = dict(settings.options)
    scheduler_options = options.pop("scheduler_options", {})
    _require_plain(options, JOB_OPTIONS)
    _require_plain(scheduler_options, SCHEDULER_OPTIONS)
    options.setdefault("processes", options.get("cores") or configured("cores"))  # one thread each
    cluster = (SLURMCluster if settings.kind == "slurm" else PBSCluster)(
        **options,
        security=True,  # TLS, with a key that is made for this run and that only this account can read
        protocol="tls://",
        shared_temp_directory=configured("shared-temp-directory") or str(home_folder().absolute()),
        scheduler_options={
            **(configured("scheduler-options") or {}),
            **scheduler_options,
            "dashboard": False,
            "dashboard_address": LOOPBACK,
        },
        worker_extra_args=[*(configured("worker-extra-args") or []), "--no-dashboard", "--dashboard-address", LOOPBACK],
        python=f"{configured('python') or shlex.quote(sys.executable)} -P",  # which imports nothing from its folder
    )
    cluster.scale(jobs=settings.jobs)
    return cluster


def _require_plain(options: object, allowed: Collection[str]) -> None:
    if not isinstance(options, Mapping):
        raise RarefindError("scheduler_options under [cluster] in rarefind.toml is not a table. Correct it.")
    for name, value in options.items():
        if name not in allowed or not PLAIN_VALUE.fullmatch(str(value)):
            raise RarefindError(
                f"No job was submitted, because the option '{name}' under [cluster] in rarefind.toml could run a "
                f"command or open the cluster to others. A project can give one word each for {', '.join(allowed)}. "
                "Put anything else in your own ~/.config/dask/jobqueue.yaml."
            )
