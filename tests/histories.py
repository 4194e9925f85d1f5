"""Three copies of a project, on computers whose clocks disagree, in which people work at random and then merge."""

import json
import random
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager, suppress
from itertools import permutations
from pathlib import Path
from unittest import mock

from rarefind.configs.io.errors import RarefindError
from rarefind.labels.entries import Answer, FinalSay, Label, Note, PersonFlag
from rarefind.labels.visit_edits import AddAnimal, Merge, MoveEnds, SetField, Split, StrikeOut
from rarefind.pipeline import Project
from rarefind.pipeline.ledger.ledger import Ledger
from rarefind.pipeline.ledger.live import take_live
from rarefind.pipeline.ledger.visits import edit_visits
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

from drawing import bird, painter, write_video
from helpers import exported, rows_of, write_rows

FORMAT_2 = Path(__file__).parent / "pipeline" / "format_2"
PEOPLE = "ana", "ben", "cleo"
SPECIES = (), (), ("Colibri",), ("colibri",), ("Amazilia",), ("Amazilia", "Colibri")
SKEWS_S = 0, 0, 90, -3600, 86400, -400 * 86400
CLIPS_USED = 14  # of each video, so that people often answer the same ones
OWN_NUMBERS = "entry", "batch", "list", "replaces"  # the columns of the labels table that each copy counts by itself


def scan_cards(folder):
    """One project, and two copies of it that have each scanned a card of their own."""
    for seed, name in enumerate(["north/20260531_060000.mp4", "south/20260531_060000.mp4", "west/20260601_090000.mp4"]):
        write_video(folder / f"card {seed}" / name, 30, painter([bird(10, 14, 60)], scene=seed, seed=seed))
    Project(folder / "0").scan(folder / "card 0")
    for number in (1, 2):
        Project(shutil.copytree(folder / "0", folder / str(number))).scan(folder / f"card {number}")


class Copy:
    def __init__(self, folder, skew_s):
        self.folder = folder
        self.skew_s = skew_s
        self.project = Project(folder, on_notice=len, on_progress=id)

    @contextmanager
    def its_clock(self):
        true_ns = time.time_ns
        with (
            mock.patch("time.time_ns", lambda: true_ns() + self.skew_s * 10**9),
            mock.patch("time.time", lambda: true_ns() / 1e9 + self.skew_s),
        ):
            yield

    @contextmanager
    def snapshot(self, person=""):
        workspace = Workspace(self.folder, person=person)
        with closing(workspace.database):
            yield Snapshot(workspace)

    def uids(self):
        with self.snapshot() as snapshot:
            rows = snapshot.workspace.database.run("SELECT uid FROM log WHERE kind NOT IN ('merge', 'undo')")
        return {uid for (uid,) in rows}

    def results(self):
        labels = [row | dict.fromkeys(OWN_NUMBERS) for row in exported(self.project, "labels")]
        with self.snapshot() as snapshot:
            answers = snapshot.labels.answers.tolist()
        return {"answers": answers, "labels": labels} | {n: exported(self.project, n) for n in ("visits", "effort")}


class History:
    def __init__(self, folder, cards, seed):
        """Every fourth is parted at format 2, and migrated apart."""
        self.rng = rng = random.Random(seed)
        self.folder = folder
        self.answers = {}  # by person and clip, the answer that was given last, with those that it had in view
        self.lists = []
        self.copies = [Copy(folder / name / "project", rng.choice(SKEWS_S)) for name in "abc"]
        if seed % 4 == 3:
            for copy in self.copies:
                shutil.copytree(FORMAT_2, copy.folder)
                self._work_in_format_2(copy)
        else:
            for number, copy in enumerate(self.copies):
                shutil.copytree(cards / str(number if seed % 2 else 0), copy.folder)

    def play(self, acts=36):
        weights = {
            self.answer: 12, self.edit_visit: 7, self.merge: 4, self.undo: 3, self.remark: 1, self.exclude: 1,
            self.set_clock: 1, self.write_list: 1, self.import_list: 2, self.import_log: 1,
        }  # fmt: skip
        for act in self.rng.choices(list(weights), list(weights.values()), k=acts):
            copy = self.rng.choice(self.copies)
            with copy.its_clock():
                act(copy)
        self._join_and_check()

    def _work_in_format_2(self, copy):
        rng = self.rng
        with closing(sqlite3.connect(copy.folder / "rarefind.sqlite")) as database, database:
            for batch in range(14, 14 + rng.randrange(6)):
                at_s = 1798290000 + batch + copy.skew_s + rng.random()
                database.execute("INSERT INTO batches VALUES (?, '2026-12-26T13:00:00+00:00', '', ?)", [batch, at_s])
                start_s = 2 * rng.randrange(CLIPS_USED)
                said = rng.choice([
                    ("label", "default", 2, start_s, start_s + 2, rng.choice(["yes", "no"]), ""),
                    ("label", "default", 2, start_s, start_s + 2, "yes", json.dumps({"species": ["Colibri"]})),
                    ("label", "default", 1, 1, 1.02, rng.choice(["yes", "no"]), ""),
                    ("undo", "", None, 0, 0, "", json.dumps({"batch": rng.randrange(1, batch)})),
                ])  # fmt: skip
                database.execute(
                    """INSERT INTO log (batch_id, person, given_at_s, is_dated, reason, kind, target, video_id, start_s,
                    end_s, answer, fields) VALUES (?, ?, ?, 1, '', ?, ?, ?, ?, ?, ?, ?)""",
                    [batch, rng.choice(PEOPLE), at_s, *said],
                )

    def _any_clip(self, snapshot):
        video = self.rng.choice([video for video in snapshot.timeline.videos for _ in range(video.grid.count)])
        return video, video.grid.span(self.rng.randrange(min(CLIPS_USED, video.grid.count)))

    def answer(self, copy):
        rng = self.rng
        with copy.snapshot() as snapshot:
            video, span = self._any_clip(snapshot)
            person = rng.choice(PEOPLE)
            if self.answers and rng.random() < 0.3:  # a correction
                person, uid, span = rng.choice(sorted(self.answers))
                if not (video := next((v for v in snapshot.timeline.videos if v.row.fingerprint == uid), None)):
                    return
            act = rng.choice([Label] * 6 + [FinalSay])("default", video.id, *span, person, given_at_s=time.time())
            act.is_dated = True
            act.answer = rng.choice([*Answer, Answer.YES, Answer.YES, Answer.YES])
            act.species = rng.choice(SPECIES) if act.answer >= Answer.HARD else ()
            take_live(ledger := Ledger(snapshot.workspace), [act])
            ledger.commit("review", is_live=True)
        if not isinstance(act, FinalSay):
            self.answers[person, video.row.fingerprint, span] = act, {entry.uid for entry in snapshot.labels.entries}

    def remark(self, copy):
        with copy.snapshot() as snapshot:
            video, span = self._any_clip(snapshot)
            said = "default", video.id, *span, self.rng.choice(PEOPLE), None, 0, 0, time.time(), True
            is_set = self.rng.random() < 0.6
            flag = PersonFlag(*said, person_in_picture=is_set, overrules=not is_set)
            take_live(ledger := Ledger(snapshot.workspace), [self.rng.choice([Note(*said, note="wind"), flag])])
            ledger.commit("review", is_live=True)

    def edit_visit(self, copy):
        rng = self.rng
        with copy.snapshot(rng.choice(PEOPLE)) as snapshot, suppress(RarefindError):
            if not snapshot.visits:
                return
            visit = rng.choice(snapshot.visits)
            neighbours = [each.name for each in snapshot.visits if each.video.run == visit.video.run and each != visit]
            edits = [
                SetField(visit.name, "species", " + ".join(rng.choice(SPECIES))),
                SetField(visit.name, "sex", rng.choice(["female", "male", ""])),
                MoveEnds(visit.name, start_s=max(0, visit.start_s + rng.choice([-1, 0.5]))),
                MoveEnds(visit.name, end_s=visit.end_s + rng.choice([-0.5, 3])),
                Split(visit.name, [visit.start_s + 1]),
                StrikeOut(visit.name),
                AddAnimal(visit.name, f"{visit.name}-c{rng.randrange(2, 4)}"),
                *(Merge(visit.name, other) for other in neighbours[:2]),
            ]
            edit_visits(Ledger(snapshot.workspace), snapshot, [rng.choice(edits)])

    def exclude(self, copy):
        with copy.snapshot() as snapshot:
            video, span = self._any_clip(snapshot)
        if not video.is_photo:
            with suppress(RarefindError):  # it may be excluded already
                copy.project.exclude(video.file, "rain", start=str(span[0]), end=str(span[1]))

    def set_clock(self, copy):
        with copy.snapshot() as snapshot:
            video, _ = self._any_clip(snapshot)
        copy.project.set_clock(video.file, f"2026-06-0{self.rng.randrange(1, 4)} 1{self.rng.randrange(10)}:00:00")

    def write_list(self, copy):
        self.lists += copy.project.next(count=4, selector="uniform", seed=self.rng.randrange(99), previews=False)

    def import_list(self, copy):
        """Any copy's. It may be refused, as one that this copy has never heard of."""
        if self.lists:
            person = self.rng.choice(PEOPLE)
            words = ["yes", "no", "no", ""]
            rows = rows_of(self.rng.choice(self.lists))
            self._import(copy, [row | {"label": self.rng.choice(words), "person": person} for row in rows])

    def import_log(self, copy):
        with copy.snapshot() as snapshot:
            video, span = self._any_clip(snapshot)
        row = {"file": video.file, "start_s": span[0], "end_s": span[1], "person": self.rng.choice(PEOPLE)}
        self._import(copy, [row | {"species": " + ".join(self.rng.choice(SPECIES))}])

    def _import(self, copy, rows):
        with suppress(RarefindError):
            copy.project.import_files(write_rows(self.folder / f"{self.rng.random()}.csv", rows), order="newer")

    def undo(self, copy):
        if batches := [batch["id"] for batch in copy.project.log() if not batch["undone"]]:
            copy.project.undo(self.rng.choice(batches[-6:]))

    def merge(self, copy):
        copy.project.merge(self.rng.choice([other for other in self.copies if other is not copy]).folder)

    def _join_and_check(self):
        given = set().union(*(copy.uids() for copy in self.copies))
        pairs = list(permutations(self.copies, 2))
        for ours, theirs in self.rng.sample(pairs, len(pairs)):
            with ours.its_clock():
                ours.project.merge(theirs.folder)
        results = [copy.results() for copy in self.copies]
        for name in results[0]:
            assert results[0][name] == results[1][name] == results[2][name], f"the copies differ in their {name}"
        ours, theirs = self.rng.choice(pairs)
        assert ours.project.merge(theirs.folder).batch is None, "a second merge brought something"
        assert all(copy.uids() == given for copy in self.copies), "an act was lost"
        self._check_corrections()

    def _check_corrections(self):
        """An answer that was given with all of its author's others in view is the one that counts."""
        with self.copies[0].snapshot() as snapshot:
            labels = snapshot.labels
            media = {video.row.fingerprint: video.id for video in snapshot.timeline.videos}
            for (person, uid, span), (act, in_view) in self.answers.items():
                (clip,) = snapshot.timeline.clips_in(media[uid], *span)
                own = (each for each in labels.entries if type(each) is Label and each.person == person)
                if {each.uid for each in own if clip in labels.clips_of(each)} - in_view == {act.uid}:
                    counts = labels.own_opinions.get(clip, {}).get(person)
                    assert (counts.answer if counts else Answer.NONE) == act.answer, "a correction was outranked"
