"""--looks-like, with a stand-in for the image-text model that knows only whether a picture has any orange in it."""

import numpy as np
import pytest

from rarefind.models.embedding import words as model
from rarefind.pipeline import RarefindError
from rarefind.pipeline.runtime.workers import LocalPool

from helpers import places


def orange_share(picture):
    red, green, blue = picture.astype(int).transpose(2, 0, 1)
    return np.float32([((red > 200) & (green > 120) & (blue < 90)).mean(), 0])


def test_words_are_remembered_survive_an_unplugged_drive_and_can_be_taken_back(project, monkeypatch):
    def butterflies_among_first_five(selector):
        (path,) = project.next(count=5, selector=selector, previews=False)
        project.release(int(path.parent.name))
        return sum(start_s in (4, 24, 48) for _, start_s in places(path))

    def embed_words(_name, phrases):
        return np.float32([[{"orange": 1, "not orange": -1}.get(phrase, 0), 1] for phrase in phrases])

    monkeypatch.setattr(model, "embed_words", embed_words)
    monkeypatch.setattr(model, "exported_pictures", lambda _: None)
    monkeypatch.setattr(model, "load_pictures", lambda _: orange_share)
    monkeypatch.setattr(LocalPool, "run", lambda _, work, jobs: ((job, work(job)) for job in jobs))
    project.head_start(looks_like="orange")
    assert butterflies_among_first_five("auto") == butterflies_among_first_five("rank") == 5
    monkeypatch.setattr("rarefind.clips.media.recording.Recording.is_at_hand", lambda _: False)
    project.head_start(looks_like="not orange")
    assert butterflies_among_first_five("auto") <= 1  # a list keeps some variety
    project.head_start(looks_like="")
    assert not list(project.folder.glob("targets/*/words.npz"))
    with pytest.raises(RarefindError, match="200 characters at most"):
        project.head_start(looks_like="x" * 201)
