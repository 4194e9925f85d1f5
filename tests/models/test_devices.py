"""No GPU is at hand, so its faults are simulated."""

import tempfile

import numpy as np
import pytest

from rarefind.configs.io.errors import RarefindError
from rarefind.models import devices
from rarefind.models.devices import Fallback, require_finite


def no_kernel():
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nCompile with ...")


@pytest.mark.parametrize("fault", [no_kernel, lambda: require_finite([1, np.nan])])
def test_work_that_fails_on_a_gpu_is_done_on_the_cpu_and_that_is_said_once(fault):
    said, tried = [], []

    def work(device):
        tried.append(device)
        return device if device == "cpu" else fault()

    model = Fallback(lambda device: device, "cuda:1", said.append)
    assert [model.run(work), model.run(work)] == ["cpu", "cpu"] and tried == ["cuda:1", "cpu", "cpu"]
    assert len(said) == 1 and "The footage is not at fault" in said[0] and "\n" not in said[0]


@pytest.mark.parametrize(("device", "error"), [("cpu", RuntimeError), ("cuda", RarefindError), ("cuda", OSError)])
def test_other_faults_are_not_blamed_on_a_gpu(device, error):
    def work(_):
        raise error("bad weights")

    said = []
    with pytest.raises(error):
        Fallback(lambda device: device, device, said.append).run(work)
    assert not said


@pytest.mark.slow
def test_workers_take_the_cards_in_turn_and_a_freed_place_is_taken_again(monkeypatch, tmp_path):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(devices, "_held_places", held := [])
    new_worker = devices.worker_device.__wrapped__
    assert [new_worker("cuda") for _ in range(9)] == ["cuda:0", "cuda:1"] * 4 + ["cpu"]
    held[3].release()
    assert [new_worker("cuda"), new_worker("cuda"), new_worker("cpu")] == ["cuda:1", "cpu", "cpu"]
    monkeypatch.setenv("SLURM_JOB_ID", "another job, with cards of its own")
    assert new_worker("cuda") == "cuda:0"
