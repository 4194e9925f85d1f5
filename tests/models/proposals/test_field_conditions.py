"""The default detector, with no labels, on the kinds of footage that defeat plain motion detection."""

import shutil
from contextlib import closing

import cv2
import numpy as np
import pytest

from rarefind.models.devices import Batcher, choose_device
from rarefind.models.embedding.backbone import exported, load_backbone, with_torch
from rarefind.models.regions import box_of
from rarefind.models.tracks import tracks_of
from rarefind.pipeline import RarefindError
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

import helpers
from drawing import bird, painter, write_video

BACKBONE = "timm/resnet18.a1_in1k"


def scores(project):
    return np.array([float(row["score"]) for row in helpers.exported(project, "scores")])


def records_of(project):
    workspace = Workspace(project.folder)
    with closing(workspace.database):
        return Snapshot(workspace).features.clip_records(slice(None))


def infrared(picture, seconds):
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) * 0.4 + np.random.default_rng(int(seconds * 4)).normal(
        0, 4, picture.shape[:2]
    )
    return np.dstack([np.clip(grey, 0, 255).astype(np.uint8)] * 3)


def feeder(picture, seconds):
    x = round(380 + 25 * np.sin(seconds * 2.1))
    cv2.line(picture, (380, 0), (x, 110), (30, 30, 30), 2, cv2.LINE_AA)
    return cv2.ellipse(picture, (x, 140), (22, 36), 0, 0, 360, (220, 30, 30), -1, cv2.LINE_AA)


def burned_in_clock(picture, seconds):
    picture[-22:] = 0
    return cv2.putText(
        picture, f"2026-05-31 06:{int(seconds) // 60:02}:{int(seconds) % 60:02}", (8, 265), 0, 0.5, (255,) * 3
    )


def bump(picture, seconds):
    return np.roll(picture, (14, 31), (0, 1)) if seconds > 41 else picture


def shade(picture, seconds):
    if seconds < 41:
        return picture
    return (picture * np.where(np.arange(480)[:, None] < 300, (0.4, 0.45, 0.55), (0.8, 0.8, 0.85))).astype(np.uint8)


@pytest.mark.parametrize("effect", [infrared, feeder, burned_in_clock, bump, shade])
def test_the_birds_clips_come_first(fresh, videos, effect):
    write_video(videos / "a.mp4", 80, painter([bird(20, 24, 45), bird(60, 62, 45, (120, 90))], effect=effect))
    fresh.scan(videos)
    assert sorted(np.argsort(-scores(fresh))[:3]) == [10, 11, 30]


def test_a_bird_that_sits_still_for_a_minute_is_seen_throughout(fresh, videos, monkeypatch):
    monkeypatch.setattr(np, "sin", lambda _: 0.5)  # not even its wings move
    write_video(videos / "a.mp4", 180, painter([bird(60, 120, drift=(0, 0))]))
    monkeypatch.undo()
    fresh.scan(videos)
    assert sorted(np.argsort(-scores(fresh))[:30]) == list(range(30, 60))


def test_a_trail_camera_file_with_a_still_animal_in_every_frame_stands_out(fresh, videos, monkeypatch):
    monkeypatch.setattr(np, "sin", lambda _: 0.5)
    for number in range(6):
        write_video(
            videos / f"{number}.mp4", 10, painter([bird(0, 10, 110, drift=(0, 0))] * (number == 2), seed=number)
        )
    monkeypatch.undo()
    fresh.scan(videos)
    assert sorted(np.argsort(-scores(fresh))[:5]) == list(range(10, 15))


def test_a_white_square_outranks_the_noise_of_poor_mjpeg(fresh, videos):
    def square(picture, seconds):
        noisy = np.clip(picture + np.random.default_rng(int(seconds * 4)).normal(0, 25, picture.shape), 0, 255)
        if 20 <= seconds < 22:
            noisy[100:154, 200:254] = 255
        return noisy.astype(np.uint8)

    write_video(videos / "a.avi", 40, painter(effect=square), codec="mjpeg", options={"qmin": "31", "qmax": "31"})
    fresh.scan(videos)
    assert scores(fresh)[10] > 0.5 > np.delete(scores(fresh), 10).max()


def test_a_large_dark_bird_back_at_its_flower_stands_out_each_time_and_is_boxed_whole(fresh, videos):
    def dark_bird(picture, seconds):
        is_there = 2 <= seconds % 16 < 4
        return cv2.ellipse(picture, (240, 130), (70, 45), 0, 0, 360, (25, 30, 25), -1) if is_there else picture

    write_video(videos / "a.mp4", 64, painter(effect=dark_bird))
    fresh.scan(videos)
    assert sorted(np.argsort(-scores(fresh))[:4]) == [1, 9, 17, 25] and scores(fresh)[[1, 9, 17, 25]].min() > 0.25
    left, top, right, bottom = np.multiply(box_of(records_of(fresh)["regions"][9, 0]), (480, 270, 480, 270))
    assert left <= 170 and top <= 85 and right >= 310 and bottom >= 175
    assert right - left < 2 * 140 and bottom - top < 2 * 90


def test_an_insect_of_two_percent_of_the_height_is_seen_timed_and_tracked(fresh, videos):
    def insect(picture, seconds):
        return cv2.circle(picture, (300, 100), 3, (20, 20, 10), -1) if 10.5 <= seconds < 13.5 else picture

    write_video(videos / "a.mp4", 30, painter(effect=insect, size=(480, 270)))
    fresh.scan(videos)
    assert sorted(np.argsort(-scores(fresh))[:2]) == [5, 6]
    records = records_of(fresh)
    track = max(tracks_of(records, records["regions"]["change"] > 3.5), key=len)
    assert [sighting.clip for sighting in track] == [5, 6]
    assert (track[0].first_seen, track[1].last_seen) == pytest.approx((0.25, 0.625), abs=0.001)
    assert records["details"]["close_up_slot"][[5, 6]].all() and not records["details"]["close_up_slot"].all()


def test_a_mask_silences_part_of_one_view_and_rescans_only_that_deployment(fresh, videos, capsys):
    write_video(videos / "road" / "a.mp4", 40, painter([bird(10, 12, 90, (80, 100)), bird(30, 32, 36, (380, 150))]))
    write_video(videos / "other" / "a.mp4", 4)
    fresh.scan(videos)
    assert set(np.argsort(-scores(fresh))[:2]) == {2 + 5, 2 + 15}
    assert fresh.mask("road", [[0, 0, 40, 100]]).exists()
    capsys.readouterr()
    fresh.scan(videos)
    assert "20 clips in 1 video" in capsys.readouterr().err
    assert scores(fresh).argmax() == 2 + 15 and scores(fresh)[2 + 5] < 0.1


def test_onnx_and_torch_give_the_same_features(real_backbone):
    rng = np.random.default_rng(0)
    crops, masks = rng.random((9, 3, 64, 64), np.float32), rng.random((9, 1, 64, 64), np.float32)
    expected = with_torch(BACKBONE, "cpu")(crops, masks)
    assert expected.std() > 0.01
    assert load_backbone(BACKBONE, "cpu")(crops, masks) == pytest.approx(expected, abs=1e-3)


def test_the_backbone_loads_from_a_folder_and_otherwise_says_how_to_get_it(tmp_path, real_backbone):
    from huggingface_hub import hf_hub_download

    (folder := tmp_path / "weights #1").mkdir()
    with pytest.raises(RarefindError, match=r"huggingface.co/timm/resnet18.a1_in1k.*--backbone FOLDER"):
        exported(str(folder))
    for name in ("config.json", "model.safetensors"):
        shutil.copy(hf_hub_download(BACKBONE, name), folder)
    path, digest = exported(str(folder))
    path.unlink()
    assert digest == exported(BACKBONE)[1]


def test_the_batch_shrinks_when_memory_runs_out():
    def model(items):
        if len(items) > 2:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return [item * 2 for item in items]

    assert (batcher := Batcher(8)).run(model, [1, 2, 3, 4, 5]) == [2, 4, 6, 8, 10]
    assert batcher.size == 2


@pytest.mark.slow
def test_a_device_that_is_absent_is_refused():
    absent = "mps" if choose_device("auto") != "mps" else "cuda"
    with pytest.raises(RarefindError, match=f"no '{absent}' device"):
        choose_device(absent)
