"""Footage scanned with and without the closer look, in one project."""

import pytest

from rarefind.configs.settings import save_settings
from rarefind.pipeline import RarefindError

from drawing import bird, painter, write_video
from helpers import label, labels_of


def test_a_rescan_is_offered_never_forced_and_keeps_the_labels(fresh, videos, capsys):
    def offers():
        return [warning for warning in fresh.status()["warnings"] if "--rescan" in warning]

    write_video(videos / "a.mp4", 8, painter([bird(2, 4)]))
    fresh.folder.mkdir()
    save_settings(settings := fresh.folder / "rarefind.toml", {"scan": {"close_up_model": ""}})
    fresh.scan(videos)
    label(fresh, [("a.mp4", 2, 4, "yes")])
    assert not offers()
    save_settings(settings, {"scan": {"close_up_model": str(videos)}})
    with pytest.raises(RarefindError, match=r"dinov2-small.*close_up_model"):
        fresh.scan(videos, rescan=True)
    save_settings(settings, {"scan": {"close_up_model": "facebook/dinov2-small"}})
    capsys.readouterr()
    fresh.scan(videos)
    assert "Scanning" not in capsys.readouterr().err and len(offers()) == 1
    fresh.scan(videos, rescan=True)
    assert not offers() and labels_of(fresh) == {("a.mp4", 2): "yes"}
    (fresh.folder / "cache" / "details.bin").unlink()
    with pytest.raises(RarefindError, match="damaged"):
        fresh.next(previews=False)


def test_a_backbone_that_does_not_load_is_not_saved(fresh, videos):
    write_video(videos / "a.mp4", 2)
    with pytest.raises(RarefindError, match="could not be loaded"):
        fresh.scan(videos, backbone=videos)
    assert fresh.scan(videos)["clips"] == 1
