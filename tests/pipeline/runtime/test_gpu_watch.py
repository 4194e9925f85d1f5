"""No GPU is at hand, so its faults are simulated."""

from types import SimpleNamespace

import pytest

from rarefind.pipeline.detectors import pretrained
from rarefind.pipeline.runtime.failures import CRASHED, STALLED
from rarefind.pipeline.runtime.gpu_watch import GpuWatch
from rarefind.pipeline.runtime.workers import LocalPool
from rarefind.pipeline.scan import reading

from drawing import write_video
from helpers import scan_with_a_bad_gpu


def in_this_process(function, tasks):
    return ((task, function(task)) for task in tasks)


def all_at_once(function, tasks):
    return in_this_process(function, list(tasks))


def watched(run, work, files):
    watch = GpuWatch(SimpleNamespace(run=run), lambda task: (task[0], "cpu"))
    return {file: outcome for (file, _), outcome in watch.run(work, [(file, "cuda") for file in files])}


@pytest.mark.parametrize("run", [in_this_process, all_at_once])
@pytest.mark.parametrize("end", [CRASHED, STALLED])
def test_a_gpu_that_kills_or_hangs_workers_costs_no_file(run, end, capsys):
    assert watched(run, lambda task: "read" if task[1] == "cpu" else end, "abc") == dict.fromkeys("abc", "read")
    assert capsys.readouterr().err.count("The GPU failed") == 1


def test_the_gpu_gets_no_more_work_once_it_has_failed():
    outcomes = watched(in_this_process, lambda task: CRASHED if task == ("b", "cuda") else task[1], "abc")
    assert outcomes == {"a": "cuda", "b": "cpu", "c": "cpu"}


def test_a_file_that_also_crashes_the_cpu_is_not_blamed_on_the_gpu(capsys):
    outcomes = watched(in_this_process, lambda task: CRASHED if task[0] == "a" else task[1], "ab")
    assert outcomes == {"a": CRASHED, "b": "cuda"} and not capsys.readouterr().err


@pytest.mark.parametrize("fault", ["error", "crash", "garbled"])
def test_a_scan_on_a_bad_gpu_reads_everything_and_blames_no_video(fresh, videos, monkeypatch, capsys, fault):
    write_video(videos / f"{fault}.mp4", 4)
    fresh.folder.mkdir()
    (fresh.folder / "rarefind.toml").write_text(f"[scan]\nhardware_decoding = {str(fault == 'garbled').lower()}")
    monkeypatch.setattr(reading, "choose_device", lambda *_, **__: "cuda")
    monkeypatch.setattr(reading, "scan_chunk", scan_with_a_bad_gpu)
    facts = fresh.scan(videos)
    assert (facts["seconds_read"], facts["problems"]) == (4, [])
    assert capsys.readouterr().err.count("The GPU failed") == 1


def test_detect_goes_on_when_the_gpu_kills_its_workers(project, monkeypatch, capsys):
    def run(_, function, tasks):
        return ((task, function(task) if task.spec.device == "cpu" else CRASHED) for task in tasks)

    monkeypatch.setattr(LocalPool, "run", run)
    monkeypatch.setattr(pretrained, "choose_device", lambda name: name)
    monkeypatch.setattr(pretrained, "gpu_places", lambda _: 1)
    monkeypatch.setattr(pretrained, "build", lambda _: SimpleNamespace(detect=lambda images: [[] for _ in images]))
    monkeypatch.setattr(pretrained, "_loaded", pretrained._loaded.__wrapped__)
    assert project.detect("coco", top=3, frames_per_clip=1, device="cuda") == 3
    assert "The GPU failed" in (said := capsys.readouterr().err) and ".mp4" not in said
