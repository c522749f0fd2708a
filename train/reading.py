"""Read labelled texts from JSON Lines files."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from core.errors import InputError, shown

MAX_TEXT_CHARACTERS = 100_000  # spaCy's parser needs about 1 GB for a text of this size


@dataclass(frozen=True)
class Row:
    text: str
    style: str
    group: str | None = None  # rows of one group are near-duplicates: they share a split and one row's weight


def read_rows(path: Path) -> list[Row]:
    """One JSON object a line, gzipped or not, with `text`, `style` and optionally `group`."""
    rows = [row for number, line in _lines(path) if (row := _parse(line, path, number))]
    if not rows:
        raise InputError(f"{path} holds no texts. Give one JSON object a line, with 'text' and 'style'.")
    return rows


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def _parse(line: str, path: Path, number: int) -> Row | None:
    place = f"{path}, line {number}"
    try:
        record = json.loads(line, parse_constant=lambda _: None)  # a table's empty cell is often exported as NaN
        fields = {key.strip().lower(): value for key, value in record.items()}
    except (ValueError, AttributeError):
        raise InputError(f"{place} is not a JSON object: {shown(line.strip())}. Give one object a line.") from None
    text, style, group = fields.get("text"), fields.get("style"), fields.get("group")
    if "text" in fields and not str(text or "").strip():
        return None
    if not isinstance(text, str) or not isinstance(style, str | int) or not str(style).strip():
        raise InputError(f"{place} needs a 'text' string and a 'style' label; its fields are {shown(list(fields))}.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"{place} has over {MAX_TEXT_CHARACTERS:,} characters. Split it into several rows.")
    return Row(text, str(style).strip().lower(), None if group in (None, "") else f"{path.name}:{group}")
