"""Turn a source's records into labelled texts."""

import argparse
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from core.content import Attribute, field_name
from core.errors import InputError, shown
from core.text import straighten
from train.columns import Columns
from train.sources import ReadOptions, records

MAX_TEXT_CHARACTERS = 100_000  # of a text that is tagged whole; spaCy's parser needs about 1 GB for it
PLAIN_STYLE = "plain"  # of rows that have fields and values in place of a style
NO_TEXT = "it has no text"


@dataclass(frozen=True, slots=True)
class Row:
    text: str
    style: str
    group: str | None = None  # rows of one group are near-duplicates: they share a split and one row's weight
    attributes: tuple[Attribute, ...] = ()


class Unusable(NamedTuple):
    reason: str


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--text-column", metavar="NAME", help="(found by its name)")
    parser.add_argument("--style-column", metavar="NAME", help="(found by its name)")
    parser.add_argument("--stars", action="store_true", help="Read 1-2 as negative, 3 as neutral and 4-5 as positive.")
    parser.add_argument("--encoding", default=ReadOptions.encoding, help="Of text files. (%(default)s)")
    parser.add_argument("--subset", metavar="NAME", help="A workbook's sheet, or a Hub dataset's configuration.")


def reading_options(options: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        Columns(options.text_column, options.style_column, options.stars), options.encoding, options.subset
    )


def each_row(source: Path, options: ReadOptions) -> Iterator[tuple[str, Row | Unusable]]:
    """With its place in the source. The first record settles the columns."""
    chosen = None
    for place, record in records(source, options):
        chosen = chosen or options.columns.choose(list(record), place)
        yield place, _row(record, *chosen, options.columns.stars, source.name, place)


def read_rows(source: Path, options: ReadOptions | None = None) -> list[Row]:
    """Passes over rows without a text. Any other that cannot be used is an error."""
    rows = []
    for place, row in each_row(source, options or ReadOptions()):
        if isinstance(row, Row):
            if len(row.text) > MAX_TEXT_CHARACTERS:
                raise InputError(f"{place} has over {MAX_TEXT_CHARACTERS:,} characters. Split it into several rows.")
            rows.append(row)
        elif row.reason != NO_TEXT:
            raise InputError(f"{place} cannot be used: {row.reason}.")
    if not rows:
        raise InputError(f"{source} holds no texts. Each row needs a text and a label.")
    return rows


def label_name(typed: str) -> str:
    """A spreadsheet's 1.0 is 1."""
    name = "".join(filter(str.isprintable, " ".join(straighten(normalize("NFKC", typed)).lower().split())))
    return re.sub(r"^(-?\d+)\.0+$", r"\1", name)


def _cell(record: Mapping[str, Any], column: str, place: str) -> str:
    cell = record.get(column)
    if isinstance(cell, list | dict | bytes):
        raise InputError(f"{place}: {shown(column)} holds {shown(cell)}, where one text or number should be.")
    if cell is None or cell != cell:  # NaN is an empty cell
        return ""
    return str(cell).encode(errors="ignore").decode().strip()  # a cut tweet can end in half an emoji


def _row(record: Mapping[str, Any], text_at: str, style_at: str, stars: bool, file: str, place: str) -> Row | Unusable:
    text, group = _cell(record, text_at, place), record.get("group")
    style = PLAIN_STYLE if style_at == "mr" else label_name(_cell(record, style_at, place))
    if not text:
        return Unusable(NO_TEXT if text_at in record else f"it has no field {shown(text_at)}")
    if not style:
        return Unusable("it has no label")
    if stars and not (style := _sentiment(style, place)):
        return Unusable("its rating is no number")
    group = None if group in (None, "") or group != group else f"{file}:{group}"
    return Row(text, style, group, _attributes(_cell(record, "mr", place), place))


def _sentiment(rating: str, place: str) -> str:
    number = re.match(r"-?\d+(?:[.,]\d+)?", rating)
    if not number and "★" not in rating:
        return ""
    stars = float(number[0].replace(",", ".")) if number else rating.count("★")
    if not 1 <= stars <= 5:
        raise InputError(f"{place}: --stars takes ratings from 1 to 5, not {shown(rating)}. Rescale the column.")
    return "negative" if stars <= 2 else "positive" if stars >= 4 else "neutral"


def _attributes(meaning: str, place: str) -> tuple[Attribute, ...]:
    *pairs, rest = meaning.split("]")
    found = [re.fullmatch(r"([^\[]*)\[([^\[]*)", pair) for pair in pairs]
    attributes = tuple(Attribute(field_name(match[1]), " ".join(match[2].split())) for match in found if match)
    if rest.strip(" ,;\n") or len(attributes) < len(pairs) or not all(map(all, attributes)):
        raise InputError(f"{place}: 'mr' must look like name[Aromi], food[French], not {shown(meaning)}.")
    return attributes
