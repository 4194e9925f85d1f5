"""Random sequences of everything that people do with lists, beside a simple model of who said what."""

import random
import shutil
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from rarefind.labels.entries import Answer
from rarefind.pipeline import Project
from rarefind.pipeline.ledger.ledger import Ledger
from rarefind.pipeline.ledger.live import take_live
from rarefind.pipeline.runtime.workers import attempt
from rarefind.pipeline.scan import scanning
from rarefind.pipeline.state.privacy import privacy_of
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace
from rarefind.pipeline.web.page_acts import acts_of
from rarefind.pipeline.web.requests import ActRequest

from drawing import bird, painter, write_video
from helpers import rows_of, write_rows

PEOPLE, TARGETS = ("ana", "ben", "cy"), ("default", "moths")
SPECIES = {"default": ("", "Amazilia", "Colibri"), "moths": ("",)}
CLIPS = 10


@dataclass(frozen=True)
class Said:
    at_ms: int
    target: str
    person: str
    part: str  # "label", "final_say", "note" or "person_in_picture"
    clips: range
    value: object


class InlinePool:
    """The real tasks, without the second that a worker takes to start."""

    size = 1

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def run(self, function, tasks):
        return ((task, attempt(function, task, lambda: None)) for task in tasks)


def scanned_project(folder):
    write_video(
        folder / "videos" / "cam" / "20260531_060000.mp4", 2 * CLIPS, painter([bird(4, 10)], size=(96, 56)), rate=2
    )
    Project(folder / "scanned", on_notice=len).scan(folder / "videos")
    return folder / "scanned", folder / "videos"


def expected(acts, target):
    """For each clip: the answer, the species and the notes."""
    latest = defaultdict(dict)
    for act in sorted(acts, key=lambda act: act.at_ms):
        for clip in act.clips if act.target == target else []:
            latest[clip][act.part, act.person, act.part == "note" and act.clips] = act  # an event's note is its own
    result = []
    for clip in range(CLIPS):
        given = [a for a in latest[clip].values() if a.part in ("label", "final_say") and a.value[0]]
        settled_at_ms = max((act.at_ms for act in given if act.part == "final_say"), default=0)
        standing = {a.person: a.value for a in sorted(given, key=lambda act: act.at_ms) if a.at_ms >= settled_at_ms}
        words, names = {word for word, _ in standing.values()}, {name for _, name in standing.values() if name}
        notes = {act.value for act in latest[clip].values() if act.part == "note" and act.value}
        result.append(
            ("unsure" if len(words) > 1 else "".join(words), "".join(names) if len(names) == 1 else "", notes)
        )
    return result


class Study:
    def __init__(self, scanned, videos, folder, seed):
        self.folder, self.videos, self.rng = shutil.copytree(scanned, folder / "project"), videos, random.Random(seed)
        self.pages = {}  # by list: the person, the rows and the latest act on each
        self.saves = {}  # by file: the acts in it
        self.batches = {}  # by number: the acts that it added
        self.undone = set()
        self.last_ms = 0

    def project(self, target=None):
        return Project(self.folder, target=target, on_notice=len)

    @property
    def in_force(self):
        return {act for acts in self.batches.values() for act in acts}

    def check(self):
        workspace = Workspace(self.folder)
        for target in TARGETS:
            snapshot = Snapshot(workspace, target)
            labels = snapshot.labels
            words = [Answer(answer).word for answer in labels.answers]
            names = ["".join(labels.species_in(clip)) for clip in range(CLIPS)]
            notes = [{note.note for note in labels.notes.get(clip, [])} for clip in range(CLIPS)]
            assert list(zip(words, names, notes, strict=True)) == expected(self.in_force, target)
            ids = [visit.name for visit in snapshot.visits]
            assert len(ids) == len(set(ids)) and all(visit.duration_s > 0 for visit in snapshot.visits)
        flags = {
            (a.person, a.clips): a.value
            for a in sorted(self.in_force, key=lambda a: a.at_ms)
            if a.part == "person_in_picture"
        }
        assert set(privacy_of(snapshot).people.nonzero()[0]) == {
            c for (_, clips), is_set in flags.items() if is_set for c in clips
        }
        workspace.database.close()

    def act(self, target, person, answer_part, clips):
        while (now_ms := int(time.time() * 1000)) <= self.last_ms + 1:
            time.sleep(0.001)
        self.last_ms, part = now_ms, self.rng.choice([answer_part] * 4 + ["note", "person_in_picture"])
        word = self.rng.choice(["yes", "yes", "hard", "no", "no", ""])
        answer = word, self.rng.choice(SPECIES[target]) if word in ("yes", "hard") else ""
        values = {"note": self.rng.choice(["", "é", "b"]), "person_in_picture": self.rng.random() < 0.6}
        return Said(now_ms, target, person, part, clips, values.get(part, answer))

    def hand_out(self, paths):
        for path in paths:
            rows = rows_of(path)
            self.pages[path] = rows[0]["person"] or self.rng.choice(PEOPLE), rows, {}

    def next(self):
        people = self.rng.sample(PEOPLE, self.rng.choice([0, 2]))
        options = {"people": people, "overlap": len(people) / 2, "events": self.rng.random() < 0.5}
        selector = self.rng.choice(["uniform", "uniform", "auto"])
        self.hand_out(
            self.project(self.rng.choice(TARGETS)).next(count=3, selector=selector, previews=False, **options)
        )

    def split(self):
        for waiting in self.project(self.rng.choice(TARGETS)).status()["open_lists"][:1]:
            self.hand_out(self.project().split(waiting["list"], self.rng.sample(PEOPLE, 2), overlap=1, previews=False))

    def settle(self):
        target = self.rng.choice(sorted({"default", *(act.target for act in self.in_force)}))
        self.hand_out(self.project(target).settle(previews=False))

    def save(self):
        """Some more work in a list's page, saved as one more file, in the list's folder or elsewhere."""
        if not self.pages:
            return
        path = self.rng.choice(list(self.pages)[-4:])
        person, rows, latest = self.pages[path]
        for row in self.rng.choices(rows, k=4):
            clips = range(int(float(row["start_s"]) / 2), int(float(row["end_s"]) / 2))
            act = self.act(row["target"], person, "final_say" if row["final_say"] else "label", clips)
            latest[row["clip"], act.part] = act
        saved = {row["clip"]: row | {"person": person} for row in rows}
        for (clip, _), act in latest.items():
            saved[clip] |= cells_of(act)
        out = self.rng.choice([path.parent, self.folder.parent]) / f"labels {self.rng.random()}.csv"
        self.saves[write_rows(out, list(saved.values()))] = set(latest.values())

    def recorded(self, batch, acts):
        news = acts - self.in_force
        assert bool(batch) == bool(news)
        if news:
            self.batches[batch] = news

    def import_some(self):
        if files := self.rng.sample(list(self.saves), min(len(self.saves), self.rng.randint(1, 3))):
            self.recorded(self.project().import_files(*files).batch, set().union(*map(self.saves.get, files)))

    def run(self):
        for _ in range(2):  # the second time changes nothing
            there = {act for path, acts in self.saves.items() if self.folder in path.parents for act in acts}
            done = self.project().round(previews=False, count=2, selector="uniform")
            self.recorded(done.imported.batch, there - self.undone)
            self.hand_out(path for path in done.lists if path not in self.pages)

    def undo(self):
        if self.batches:
            self.project().undo(batch := self.rng.choice(list(self.batches)))
            self.undone |= self.batches.pop(batch)

    def live(self):
        workspace, clip = Workspace(self.folder), self.rng.randrange(CLIPS)
        snapshot = Snapshot(workspace, self.rng.choice(TARGETS))
        act = self.act(
            snapshot.target,
            self.rng.choice(PEOPLE),
            self.rng.choice(["label", "label", "final_say"]),
            range(clip, min(CLIPS, clip + self.rng.choice([1, 1, 3]))),
        )
        values = (
            dict(zip(("label", "species"), act.value, strict=True))
            if isinstance(act.value, tuple)
            else {act.part: act.value}
        )
        request = ActRequest(
            clip=str(snapshot.clip_id(clip, len(act.clips))), part=act.part, given_at_ms=act.at_ms, **values
        )
        for is_new in (True, False):  # the second time as when a reply is lost
            ledger = Ledger(workspace)
            take_live(ledger, acts_of(snapshot, request, act.person, ledger.started_at_s))
            assert bool(ledger.commit("review", is_live=True)) == is_new
        self.recorded(workspace.log.latest_batch(), {act})
        workspace.database.close()

    def second_pass(self):
        """Splits, merges and details. They last, and importing the sheet again changes nothing."""
        project = self.project()
        if not (sheet := project.second_pass(videos=False, everything=True)):
            return
        rows, token = rows_of(sheet), str(self.rng.random())
        row, count = self.rng.choice(rows), len(rows)
        others = [other for other in rows if other is not row and other["species"] in ("", row["species"])]
        if others and self.rng.random() < 0.5 and len(rows) == 2:
            others[0]["merge_with"], count = row["visit"], count - 1
        elif len(rows) == 1 and float(row["end_s"]) - float(row["start_s"]) > 2:
            row["split_at_s"] = float(row["start_s"]) + 1
        elif self.rng.random() < 0.5:
            rows, count = [*rows, row | {"behaviour": "another animal"}], count + 1
        row["behaviour"] = token
        project.import_files(write_rows(self.rng.choice([sheet, self.folder.parent / f"{token}.csv"]), rows))
        after = Snapshot(Workspace(self.folder)).visits
        assert any(v.name == row["visit"] and token in v.details.get("behaviour", "") for v in after)
        assert row["split_at_s"] or len(after) <= count
        assert project.import_files(sheet).batch is None

    def rescan(self):
        self.project().scan(self.videos)

    def lose_the_cache(self):
        shutil.rmtree(self.folder / "cache")
        self.check()
        self.rescan()

    def change_the_frame_rate(self):
        """No find is lost while it is changed, and all is as before once it is changed back."""
        rate = self.rng.choice([1.5, 2.4, 3])
        (self.folder / "deployments.csv").write_text(f"deployment,frame_rate\ncam,{rate}")
        for target in TARGETS:
            snapshot = Snapshot(Workspace(self.folder), target)
            for clip, (word, _, _) in enumerate(expected(self.in_force, target)):
                clips = snapshot.timeline.clips_in(1, 2 * clip, 2 * clip + 2)
                said = [label.answer for each in clips for label in snapshot.labels.opinions.get(each, {}).values()]
                assert word not in ("yes", "hard") or max(said) >= Answer.HARD
        (self.folder / "deployments.csv").unlink()

    def restore(self):
        (self.folder / "rarefind.sqlite").unlink()
        if backups := sorted(self.folder.glob("backups/*.sqlite")):
            shutil.copy(self.rng.choice(backups), self.folder / "rarefind.sqlite")
        self.check()
        self.rescan()


def cells_of(act):
    at = datetime.fromtimestamp(act.at_ms / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if act.part == "note":
        return {"note": act.value, "noted": f"{len(act.value.encode())} bytes at {at}"}
    if act.part == "person_in_picture":
        return {act.part: "yes" if act.value else "", "flagged": f"{'yes' if act.value else 'no'} at {at}"}
    word, species = act.value
    return {"label": word, "species": species, "answered": " ".join(filter(None, [word or "none", species, "at", at]))}


STEPS = {
    Study.next: 3, Study.split: 1, Study.save: 8, Study.import_some: 6, Study.run: 1.5, Study.settle: 2,
    Study.undo: 1.5, Study.live: 3, Study.second_pass: 1.5, Study.rescan: 0.2, Study.lose_the_cache: 0.2,
    Study.change_the_frame_rate: 1, Study.restore: 0.7,
}  # fmt: skip


def play_sequence(scanned, videos, folder, seed, length=16):
    study, open_pool = Study(scanned, videos, folder, seed), scanning.open_pool
    scanning.open_pool = lambda *_: InlinePool()
    try:
        for step in [Study.next, *study.rng.choices(list(STEPS), list(STEPS.values()), k=length)]:
            step(study)
            if step not in (Study.next, Study.save):
                study.check()
    finally:
        scanning.open_pool = open_pool
