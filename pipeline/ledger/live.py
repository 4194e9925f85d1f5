"""What the live page's acts add to the log. That page is on this computer, so it shares the log's clock."""

from collections.abc import Iterable

from ...labels.acts import Act
from ...labels.entries import Details, Label
from .ledger import Ledger


def take_live(ledger: Ledger, acts: Iterable[Act]) -> None:
    for act in acts:
        if any(each.given_at_s == act.given_at_s for each in ledger.acts_like(act)):
            continue  # sent before, but the reply was lost
        if isinstance(act, Label) and act.species:
            act.species = ledger.fields.species_from_page(act.species)
        if isinstance(act, Details) and isinstance(latest := ledger.latest_like(act), Details):
            act.values = latest.values | act.values  # the page knows only the count
        _add(ledger, act)


def _add(ledger: Ledger, act: Act) -> None:
    """It follows all that the log has, but for what came in while the page was keeping it unsent."""

    def is_earlier(rival: Act) -> bool:
        return not act.given_at_s < rival.recorded.at_s <= ledger.started_at_s

    ledger.add_act(act, is_earlier)
