"""A request's POS pattern, template and length, checked against each other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core import text
from core.config import MAX_LENGTH
from core.errors import InputError, shown, unknown
from core.request import Request
from core.tags import TAG_IDS, TAGS

BLANK = "_"
WILDCARDS = (BLANK, "*", "?")
MAX_CHARACTERS = 2000


@dataclass(frozen=True)
class Constraints:
    """`tags` and `pins` are empty, or hold an item per position with None where the model is free."""

    lengths: tuple[int, int] | None
    tags: list[int | None]
    pins: list[text.Piece | None]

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
        return cls(lengths, tags, pins)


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


def _bounded(name: str, value: object, example: str) -> str:
    if not isinstance(value, str | None):
        raise InputError(f"The {name} must be text such as '{example}', not {shown(value)}.")
    if value and len(value) > MAX_CHARACTERS:
        raise InputError(f"The {name} has over {MAX_CHARACTERS:,} characters. Shorten it to {MAX_LENGTH} positions.")
    return value or ""


def _check_positions(name: str, count: int) -> None:
    if count > MAX_LENGTH:
        raise InputError(f"The {name} has {count} positions and the limit is {MAX_LENGTH}. Shorten it.")
