"""Which answer counts for a clip, and how well people agree."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .entries import Answer, Entry, Kind

Opinions = dict[int, dict[str, Entry]]  # clip -> person -> their latest entry


def gather_opinions(entries: Iterable[Entry], clips_of: Callable[[Entry], Iterable[int]], verdicts: bool) -> Opinions:
    """Each person's latest answer for each clip. With `verdicts`, a final say sweeps away what came before it."""
    opinions: Opinions = defaultdict(dict)
    label, verdict = Kind.LABEL, Kind.VERDICT
    for entry in entries:
        if entry.kind is label or (verdicts and entry.kind is verdict):
            for clip in clips_of(entry):
                said = opinions[clip]
                if entry.kind is verdict:
                    said.clear()
                if entry.answer:
                    said[entry.person] = entry
                else:
                    said.pop(entry.person, None)
    return {clip: said for clip, said in opinions.items() if said}


def settle(said: dict[str, Entry]) -> Answer:
    """Any disagreement is `unsure` until somebody has the final say."""
    answers = {entry.answer for entry in said.values()}
    return answers.pop() if len(answers) == 1 else Answer.UNSURE


def disputed(opinions: Opinions) -> list[int]:
    return [clip for clip, said in opinions.items() if len(said) > 1 and len({e.answer for e in said.values()}) > 1]


@dataclass(frozen=True)
class Agreement:
    first: str
    second: str
    clips: int
    same: int
    kappa: float | None  # None where both gave one and the same answer throughout
    presence_kappa: float | None  # counting yes and hard as one answer


def cohens_kappa(pairs: list[tuple[Answer, Answer]]) -> float | None:
    firsts, seconds = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    by_chance = sum(count * seconds[answer] for answer, count in firsts.items()) / len(pairs) ** 2
    observed = sum(a == b for a, b in pairs) / len(pairs)
    return None if by_chance == 1 else (observed - by_chance) / (1 - by_chance)


def agreement(opinions: Opinions) -> list[Agreement]:
    shared = defaultdict(list)
    for said in opinions.values():
        if len(said) > 1:
            for first, second in itertools.combinations(sorted(said), 2):
                shared[first, second].append((said[first].answer, said[second].answer))
    return [
        Agreement(
            *people,
            len(pairs),
            sum(a == b for a, b in pairs),
            cohens_kappa(pairs),
            cohens_kappa([(min(a, Answer.HARD), min(b, Answer.HARD)) for a, b in pairs]),
        )
        for people, pairs in sorted(shared.items())
    ]


def share_out(count: int, people: int, overlap: float) -> list[list[int]]:
    """Deal out row numbers in turn, so that everyone gets good and poor clips. An `overlap` share goes to two."""
    hands: list[list[int]] = [[] for _ in range(people)]
    doubled = 0
    for row in range(count):
        hands[row % people].append(row)
        if people > 1 and int((row + 1) * overlap + 1e-9) > doubled:
            hands[(row + 1 + doubled % (people - 1)) % people].append(row)
            doubled += 1
    return hands
