"""Messages as the pages get them: the cause in words, and the remedies, of which a page makes buttons."""

from dataclasses import dataclass

from ...configs.io.messages import Message


@dataclass(frozen=True)
class ShownRemedy:
    step: str
    words: str
    about: str
    camera: str


@dataclass(frozen=True)
class Shown:
    text: str
    remedies: tuple[ShownRemedy, ...] = ()


def shown(text: str) -> Shown:
    message = Message(text)
    remedies = (ShownRemedy(each.step.name, each.words, each.about, each.camera) for each in message.remedies)
    return Shown(message.cause.strip(), tuple(remedies))
