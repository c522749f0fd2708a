"""A request's POS pattern, template, keywords and length, checked against each other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core import text
from core.config import MAX_KEYWORDS, MAX_LENGTH
from core.errors import InputError, shown, unknown
from core.request import Request
from core.tags import TAG_IDS, TAGS

BLANK = "_"
WILDCARDS = (BLANK, "*", "?")
MAX_CHARACTERS = 2000
SPARE_POSITIONS = 2  # beyond the keywords, where the length allows: a text of nothing else expands nothing


@dataclass(frozen=True)
class Constraints:
    """`tags` and `pins` are empty, or hold an item per position with None where the model is free."""

    lengths: tuple[int, int] | None
    tags: list[int | None]
    pins: list[text.Piece | None]
    keywords: list[list[text.Piece]]  # phrases, in order

    @classmethod
    def of(cls, request: Request) -> "Constraints":
        tags, pins, lengths = _parse_pattern(request.pos), _parse_template(request.template), request.length_range()
        if tags and pins and len(tags) != len(pins):
            raise InputError(
                f"The POS pattern has {len(tags)} positions but the template has {len(pins)}, punctuation included. "
                f"Add {BLANK} to the shorter one until they match."
            )
        if fixed := len(tags) or len(pins):
            if lengths and not lengths[0] <= fixed <= lengths[1]:
                raise InputError(
                    f"The {'POS pattern' if tags else 'template'} has {fixed} positions, punctuation included, but "
                    f"length is {shown(request.length)}. Leave length out, or make the two agree."
                )
            lengths = fixed, fixed
        if keywords := _parse_keywords(request.keywords):
            low, high = lengths or (1, MAX_LENGTH)
            needed = sum(map(len, keywords))
            if not _fit(keywords, pins or [None] * high):
                room = "the template's blanks" if pins else f"{high} positions"
                raise InputError(f"The {needed} keywords do not fit in {room}. Give fewer, or make the text longer.")
            lengths = max(low, min(needed + SPARE_POSITIONS, high)), high
        return cls(lengths, tags, pins, keywords)


def _parse_pattern(pattern: str | Sequence[str] | None) -> list[int | None]:
    if isinstance(pattern, list | tuple):
        pattern = " ".join(map(str, pattern))
    names = re.findall(r"[_*?]|[^\s,;_*?]+", _bounded("POS pattern", pattern, "DET NOUN _ ADJ"))
    _check_positions("POS pattern", len(names))
    for name in names:
        if name not in WILDCARDS and name.upper() not in TAG_IDS:
            raise unknown("tag", name, [*TAGS, BLANK])
    return [TAG_IDS.get(name.upper()) for name in names]


def _parse_template(template: str | None) -> list[text.Piece | None]:
    pieces = text.split(_bounded("template", template, "the pizza was _ but _ _ _"))
    _check_positions("template", len(pieces))
    return [None if piece.typed == BLANK else piece for piece in pieces]


def _parse_keywords(keywords: str | Sequence[str] | None) -> list[list[text.Piece]]:
    if isinstance(keywords, list | tuple):
        keywords = " ".join(f'"{phrase}"' for phrase in keywords)
    typed = text.straighten(_bounded("list of keywords", keywords, "I visited restaurant"))
    if typed.count('"') % 2:
        raise InputError('The keywords have an unclosed ". Quotes keep a phrase together: I love "ice cream".')
    found = (text.split(quoted or bare) for quoted, bare in re.findall(r'"([^"]*)"|([^\s,;"]+)', typed))
    phrases = [phrase for phrase in found if phrase]
    if (count := sum(map(len, phrases))) > MAX_KEYWORDS:
        raise InputError(f"There are {count} keywords and the limit is {MAX_KEYWORDS}. Give fewer.")
    return phrases


def _fit(phrases: list[list[text.Piece]], pins: Sequence[text.Piece | None]) -> bool:
    """Whether the phrases can stand in order, each word on a blank or on a pin of the same word."""
    start = 0
    for phrase in phrases:
        while not all(pin is None or pin.word == piece.word for piece, pin in zip(phrase, pins[start:], strict=False)):
            start += 1
        start += len(phrase)
    return start <= len(pins)


def _bounded(name: str, value: object, example: str) -> str:
    if not isinstance(value, str | None):
        raise InputError(f"The {name} must be text such as '{example}', not {shown(value)}.")
    if value and len(value) > MAX_CHARACTERS:
        raise InputError(f"The {name} has over {MAX_CHARACTERS:,} characters. Shorten it.")
    return value or ""


def _check_positions(name: str, count: int) -> None:
    if count > MAX_LENGTH:
        raise InputError(f"The {name} has {count} positions and the limit is {MAX_LENGTH}. Shorten it.")
