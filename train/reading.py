"""Read labelled texts from JSON Lines, CSV and TSV files."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, product
from pathlib import Path
from typing import Any

from core.content import Attribute, field_name
from core.errors import InputError, shown

MAX_TEXT_CHARACTERS = 100_000  # spaCy's parser needs about 1 GB for a text of this size
HEADER_LINES = 20  # a title or notes may stand above a table's header
PLAIN_STYLE = "plain"  # of rows that have fields and values in place of a style
_Records = Iterator[tuple[int, dict[str, Any]]]  # each with its line's number


@dataclass(frozen=True)
class Row:
    text: str
    style: str
    group: str | None = None  # rows of one group are near-duplicates: they share a split and one row's weight
    attributes: tuple[Attribute, ...] = ()


def read_rows(path: Path) -> list[Row]:
    """Gzipped or not, with `text` (or `ref`), `style` or `mr`, and optionally `group`."""
    is_table = path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    records = _table_records(path) if is_table else json_records(path)
    rows = [row for number, record in records if (row := _row(record, path, number))]
    if not rows:
        raise InputError(f"{path} holds no texts. Each row needs a 'text' and a 'style'.")
    return rows


def lines_of(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield from file
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def json_records(path: Path) -> _Records:
    for number, line in enumerate(lines_of(path), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_constant=lambda _: None)  # a table's empty cell is often exported as NaN
            yield number, {key.strip().lower(): value for key, value in record.items()}
        except (ValueError, AttributeError):
            place = f"{path}, line {number}"
            raise InputError(f"{place} is not a JSON object: {shown(line.strip())}. Give one object a line.") from None


def _find_header(opening: list[str], path: Path) -> tuple[int, str, list[str]]:
    """Its line's number, its separator and its names."""
    for (number, line), separator in product(enumerate(opening, 1), ",;\t|"):
        names = [cell.strip(' "\n').lower() for cell in line.split(separator)]
        if {"text", "ref"} & set(names) and {"style", "mr"} & set(names):
            return number, separator, names
    first = shown(opening[0].strip() if opening else "")
    raise InputError(f"{path} has no header with the columns 'text' and 'style'. Its first line is {first}.")


def _table_records(path: Path) -> _Records:
    lines = lines_of(path)
    opening = list(islice(lines, HEADER_LINES))
    above, separator, names = _find_header(opening, path)
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise InputError(f"{path} has two columns named {shown(min(twice))}. Rename one.")
    reader = csv.reader(chain(opening[above:], lines), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            number = above + reader.line_num
            if "".join(cells[len(names) :]).strip():
                raise csv.Error(f"it has {len(cells)} cells, and the header has {len(names)}")
            if "".join(cells).strip() and [cell.strip().lower() for cell in cells] != names:
                yield number, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise InputError(
            f"{path}, line {above + reader.line_num}: {error}. Put a text that holds {separator!r} in double quotes, "
            "and double the quotes inside it."
        ) from None


def _row(fields: Mapping[str, Any], path: Path, number: int) -> Row | None:
    place = f"{path}, line {number}"
    text, style = fields.get("text", fields.get("ref")), fields.get("style", PLAIN_STYLE if "mr" in fields else None)
    if fields.keys() & {"text", "ref"} and not str(text or "").strip():
        return None
    if not isinstance(text, str) or not isinstance(style, str | int) or not str(style).strip():
        raise InputError(f"{place} needs a 'text' string and a 'style' label; its fields are {shown(list(fields))}.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"{place} has over {MAX_TEXT_CHARACTERS:,} characters. Split it into several rows.")
    group = None if fields.get("group") in (None, "") else f"{path.name}:{fields['group']}"
    return Row(text.strip(), str(style).strip().lower(), group, _attributes(str(fields.get("mr") or ""), place))


def _attributes(meaning: str, place: str) -> tuple[Attribute, ...]:
    *pairs, rest = meaning.split("]")
    found = [re.fullmatch(r"([^\[]*)\[([^\[]*)", pair) for pair in pairs]
    attributes = tuple(Attribute(field_name(match[1]), " ".join(match[2].split())) for match in found if match)
    if rest.strip(" ,;\n") or len(attributes) < len(pairs) or not all(map(all, attributes)):
        raise InputError(f"{place}: 'mr' must look like name[Aromi], food[French], not {shown(meaning)}.")
    return attributes
