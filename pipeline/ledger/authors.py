"""Whose a file's answers are. Nobody's signed answer moves to another name unasked."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from ...configs.io.errors import RarefindError
from ...configs.io.messages import Remedy, Step
from ...labels.acts import Act, act_key, act_value, person_name
from ...labels.entries import Signature
from ..store.database import account_name
from .asking import Replies
from .ledger import Ledger


def author_of_row(file: str, signed: str, replies: Replies) -> str:
    """The name in the row, or the one that was given for the file. Empty if there is neither."""
    signed = person_name(signed)
    if signed and replies.person not in ("", signed) and not replies.reassigns:
        raise RarefindError(
            f"{file} has answers in the name of {signed}, not {replies.person}. To keep them so, give no name.",
            Remedy(Step.REASSIGN, f"If {replies.person} gave them all, say so"),
        )
    return replies.person or signed


def author_of_nameless(
    ledger: Ledger, file: str, nameless: Sequence[Act], same_file: Collection[str]
) -> tuple[str, bool]:
    """Whose they are, and whether that name is one that somebody gave. `same_file` are its earlier authors."""
    account = person_name(account_name())
    others = _said_of_the_same_rows(ledger, nameless)
    for person, theirs in others.items():
        values = {(act_key(each), act_value(each)) for each in theirs}
        if all((act_key(replace(act, person=person)), act_value(act)) in values for act in nameless):
            return person, theirs[0].is_signed  # a copy of what they have said already
    same_stamps = {person for person, theirs in others.items() if _share_a_stamp(nameless, theirs)}
    unnamed = {person for person, theirs in others.items() if not any(each.is_signed for each in theirs)}
    for people in (same_stamps, same_file):
        if len(people) == 1:
            (person,) = people
            return person, person not in unnamed and (person != account or person in others)
    if named := sorted((others.keys() - unnamed).union(same_file)):
        raise RarefindError(
            f"{file} does not say whose answers it holds, and {' and '.join(named)} answered the same clips. "
            "Whose are they?",
            Remedy(Step.NAME_PERSON, "Import it by itself"),
        )
    return min(unnamed, default=account), False


def sign_earlier_answers(
    ledger: Ledger, file: str, own: Sequence[Act], same_file: Collection[str], replies: Replies
) -> None:
    """`own` are one person's signed acts. Their earlier ones on this list may have had no name, or another."""
    for earlier, theirs in _said_of_the_same_rows(ledger, own).items():
        person = own[0].person
        is_unnamed = not any(each.is_signed for each in theirs)
        is_same_save = _share_a_stamp(own, theirs)
        is_reassigned = replies.reassigns and earlier in same_file
        if earlier == person or not (is_unnamed or is_same_save or is_reassigned):
            continue
        if not is_unnamed and not replies.reassigns:
            raise RarefindError(
                f"{file} is by {person}, and holds the very answers that are recorded for {earlier}. Whose are they?",
                Remedy(Step.NAME_PERSON, "Give the right name"),
                Remedy(Step.REASSIGN, f"If they are not {earlier}'s, say so too"),
            )
        name = (
            person if is_same_save or is_reassigned else replies.unnamed_by or (person if earlier in same_file else "")
        )
        if not name:
            raise RarefindError(
                f"{file} is by {person}, and the same clips were answered before with no name. Who gave those answers?",
                Remedy(Step.NAME_UNNAMED, f"Import it again, and name {person} or whoever it was"),
            )
        example = theirs[0]
        place = example.target, example.video_id, example.start_s, example.end_s
        ledger.sign(Signature(*place, name, example.list_id, earlier=earlier))


def _said_of_the_same_rows(ledger: Ledger, acts: Sequence[Act]) -> dict[str, list[Act]]:
    """By person, what has been said of these spans on the same list."""
    found = defaultdict(list)
    for act in {act_key(act)[2:]: act for act in acts}.values():
        for other in ledger.history(act.target, act.video_id).touching(act):
            if other.list_id == act.list_id and act_key(other)[2:] == act_key(act)[2:]:
                found[other.person].append(other)
    return found


def _share_a_stamp(acts: Sequence[Act], others: Sequence[Act]) -> bool:
    """Two people never act on one clip in the same millisecond."""

    def stamps(some: Sequence[Act]) -> set[tuple[int, float, float]]:
        return {(act.video_id, act.start_s, act.given_at_s) for act in some if act.is_dated}

    return not stamps(acts).isdisjoint(stamps(others))
