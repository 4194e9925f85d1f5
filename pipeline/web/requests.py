"""What the page may send."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

Share = Annotated[float, Field(ge=0, le=1)]
Word = Literal["yes", "hard", "no", "unsure", ""]
Name = Annotated[str, Field(max_length=200)]


class ActRequest(BaseModel):
    """One act. The page may send it again, or much later, so it says whose it is and when it was given."""

    clip: str
    part: Literal["label", "final_say", "note", "person_in_picture", "box"]
    given_at_ms: float | None = Field(default=None, gt=0, lt=1e14)
    target: Name = ""
    person: Name = ""
    label: Word = ""
    species: str = Field(default="", max_length=400)
    names_anew: bool = False  # the species was chosen with this act, and not left from the answer before
    note: str = Field(default="", max_length=2000)
    person_in_picture: bool = False
    overrules: bool = False  # everybody's flags are lifted
    seconds: float = Field(default=0, ge=0)  # of a box's frame, in its video
    box: tuple[Share, Share, Share, Share] | None = None


class ActsRequest(BaseModel):
    acts: list[ActRequest] = Field(min_length=1, max_length=100)


class SkipRequest(BaseModel):
    """All the clips that the person has gone past without an answer."""

    clips: list[str] = Field(max_length=2000)
