"""What the ledger may have to ask whoever imports a file, and their answers."""

from dataclasses import dataclass
from typing import Literal

from ...configs.io.messages import Remedy, Step

Order = Literal["newer", "older"]
WHICH_IS_NEWER = (
    Remedy(Step.AS_NEWER, "If this file is the newer one, import it by itself"),
    Remedy(Step.AS_OLDER, "If it is the older one, import it by itself"),
)


@dataclass(frozen=True)
class Replies:
    person: str = ""  # whose the answers with no name are
    reassigns: bool = False  # those that bear another name are that person's too
    order: Order | None = None  # whether the file is newer or older than the answers that it differs from
    unnamed_by: str = ""  # who gave the list's earlier answers that have no name
