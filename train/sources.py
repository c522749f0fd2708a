"""Open a file, a folder or a Hub dataset as a stream of records."""

import csv
import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby, islice, product
from pathlib import Path
from typing import Any

from core.errors import InputError, shown, unknown
from core.loading import is_hub_id
from train.columns import Columns, folded

MAX_BYTES = 500_000_000  # of a file that is read whole, once unpacked
MAX_LINE = 5_000_000
HEADER_LINES = 20  # a title or notes may stand above a table's header
SEPARATORS = ",;\t|"
_JSON, _TABLES = (".jsonl", ".json", ".ndjson"), (".csv", ".tsv")
_SUFFIXES = (*_JSON, *_TABLES, ".parquet", ".xlsx", ".txt", ".gz")
Records = Iterator[tuple[str, dict[str, Any]]]  # each with its place, and with folded names


@dataclass(frozen=True)
class ReadOptions:
    columns: Columns = field(default_factory=Columns)
    encoding: str = "utf-8"
    subset: str | None = None  # a workbook's sheet, or a Hub dataset's configuration


def records(source: Path, options: ReadOptions) -> Records:
    if source.is_dir():
        return _folder(source, options.encoding)
    if not source.exists() and is_hub_id(source.as_posix()) and source.suffix.lower() not in _SUFFIXES:
        return _hub(source.as_posix(), options.subset)
    kind = Path(_unzipped_name(source)).suffix.lower()
    if kind in (".xls", ".ods", ".numbers", ".docx", ".pdf", ".zip"):
        raise InputError(f"Cannot read {kind} files. Save {source} as CSV, TSV, JSON Lines, Parquet or xlsx.")
    if kind == ".parquet":
        return _parquet(source)
    if kind == ".xlsx":
        return _workbook(source, options)
    lines = lines_of(source, options.encoding)
    opening = list(islice(lines, HEADER_LINES))
    if kind in _JSON or (kind not in _TABLES and "".join(opening).lstrip().startswith("{")):
        return _json_lines(chain(opening, lines), source)
    return _delimited(opening, lines, source, options.columns)


def _unzipped_name(path: Path) -> str:
    return path.stem if path.suffix.lower() == ".gz" else path.name


@contextmanager
def _opened(path: Path, mode: str, *damage: type[Exception], **options: Any) -> Iterator[Any]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    damage += OSError, EOFError, zlib.error
    try:
        with opener(path, mode, **options) as file:
            yield file
    except damage as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def lines_of(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    try:
        with _opened(path, "rt", LookupError, encoding=encoding) as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise InputError(f"{path}, line {number} has over {MAX_LINE:,} characters. Give one text a line.")
                if number == 1 and "\0" in line:  # UTF-16 without its mark is valid UTF-8
                    raise UnicodeError
                yield line.removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.upper()} text. Pass its encoding, such as --encoding cp1252 (Excel's CSV) or "
            "--encoding utf-16 (Excel's Unicode text), or save it as UTF-8."
        ) from None


def _json_lines(lines: Iterable[str], path: Path) -> Records:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            record = json.loads(line, parse_constant=lambda _: None)  # a table's empty cell is often exported as NaN
            yield place, {folded(key): value for key, value in record.items()}
        except (ValueError, AttributeError, RecursionError):
            raise InputError(f"{place} is not a JSON object: {shown(line.strip())}. Give one object a line.") from None


def _under_header(
    header: Sequence[Any], rows: Iterable[tuple[str, Sequence[Any]]], columns: Columns, path: Path
) -> Records:
    """Blank rows are passed over, and so is the header where it recurs."""
    names, again = [folded(cell) for cell in header], [str(cell).strip().lower() for cell in header]
    columns.choose(names, str(path))  # here, because a record could not show a name that stands twice
    for place, cells in rows:
        typed = [str(cell).strip().lower() for cell in cells]
        if any(typed) and typed != again:
            yield place, dict(zip(names, chain(cells, [""] * len(names)), strict=False))


def _delimited(opening: list[str], rest: Iterator[str], path: Path, columns: Columns) -> Records:
    if not "".join(opening).strip():
        return
    csv.field_size_limit(MAX_LINE)
    reader_of = partial(csv.reader, skipinitialspace=True)
    places = list(product(range(len(opening)), SEPARATORS))
    splits = [next(reader_of([opening[line]], delimiter=separator), []) for line, separator in places]
    chosen = columns.header_among(splits)
    (above, separator), header = places[chosen], splits[chosen]
    reader = reader_of(chain(opening[above + 1 :], rest), delimiter=separator, strict=True)

    def rows() -> Iterator[tuple[str, list[str]]]:
        start = above + 2
        try:
            for cells in reader:
                if "".join(cells[len(header) :]).strip():
                    raise csv.Error(f"it has {len(cells)} cells, and the header has {len(header)}")
                yield f"{path}, line {start}", cells
                start = above + 2 + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{path}, line {start}: {error}. Put a text that holds {separator!r} in double quotes, and double the "
                "quotes inside it."
            ) from None

    yield from _under_header(header, rows(), columns, path)


def _check_size(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} unpacks to over {MAX_BYTES // 10**6} MB. Save it as CSV, or a part of it.")


def _whole(file: Any, path: Path) -> io.BytesIO:
    _check_size(len(content := file.read(MAX_BYTES + 1)), path)
    return io.BytesIO(content)


def _workbook(path: Path, options: ReadOptions) -> Records:
    from python_calamine import CalamineError, CalamineWorkbook

    with _opened(path, "rb", CalamineError, zipfile.BadZipFile) as file:
        content = _whole(file, path)
        _check_size(sum(part.file_size for part in zipfile.ZipFile(content).infolist()), path)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        names = [name for name in book.sheet_names if not options.subset or folded(name) == folded(options.subset)]
        if not names:
            raise unknown("sheet", options.subset, book.sheet_names)
        opened = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheets = {sheet.name: rows for sheet in opened if (rows := sheet.to_python(skip_empty_area=False))}
    headers = {name: options.columns.header_among(rows[:HEADER_LINES]) for name, rows in sheets.items()}
    labelled = [name for name, rows in sheets.items() if options.columns.found_in(rows[headers[name]]) == 2]
    if len(labelled or sheets) > 1:
        raise InputError(f"{path} has the sheets {', '.join(map(shown, labelled or sheets))}. Choose with --subset.")
    for name in labelled or sheets:
        header, *rows = sheets[name][headers[name] :]
        placed = ((f"{path}, row {number}", row) for number, row in enumerate(rows, headers[name] + 2))
        yield from _under_header(header, placed, options.columns, path)


def _with_class_names(rows: Iterable[dict[str, Any]], features: Any, source: object) -> Records:
    """The Hub's datasets store a label as a number, and its name in the schema. -1 is no label."""
    classes = {name: dict(enumerate(each.names)) for name, each in (features or {}).items() if hasattr(each, "names")}
    for number, row in enumerate(rows, 1):
        named = {folded(name): classes[name].get(cell) if name in classes else cell for name, cell in row.items()}
        yield f"{source}, row {number}", named


def _parquet(path: Path) -> Records:
    from datasets import Features
    from pyarrow import ArrowException, parquet

    with _opened(path, "rb", ArrowException) as file:
        table = parquet.ParquetFile(_whole(file, path) if isinstance(file, gzip.GzipFile) else file)
        rows = chain.from_iterable(batch.to_pylist() for batch in table.iter_batches(1024))
        yield from _with_class_names(rows, Features.from_arrow_schema(table.schema_arrow), path)


def _hub(name: str, subset: str | None) -> Records:
    import datasets

    try:
        rows = datasets.load_dataset(name, subset, split="train", streaming=True)
        yield from _with_class_names(rows, rows.features, name)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{shown(name)} is no file, and the Hub did not serve its train split: {cause}") from None


def _is_wrapped(lines: Iterable[str]) -> bool:
    """Whether lines run on and only paragraphs end sentences, as in a book."""
    ended: tuple[list[bool], list[bool]] = [], []
    for filled, group in groupby(map(str.strip, islice(lines, 2000)), bool):
        *inner, last = (line.rstrip("\"'\u201d\u2019)").endswith((".", "!", "?")) for line in group)
        ended[0].extend(inner * filled)
        ended[1].extend([last] * filled)
    return len(ended[1]) > 2 and 2 * sum(ended[0]) < len(ended[0]) and 2 * sum(ended[1]) > len(ended[1])


def _folder(folder: Path, encoding: str) -> Records:
    paths = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~"))]
    if not (paths := [path for path in paths if _unzipped_name(path).lower().endswith(".txt")]):
        raise InputError(f"{folder} has no .txt files. Give one for each style, named after it, with a text a line.")
    for path in paths:
        style, wrapped = _unzipped_name(path)[: -len(".txt")], _is_wrapped(lines_of(path, encoding))
        empty = True
        for filled, group in groupby(enumerate(lines_of(path, encoding), 1), lambda each: bool(each[1].strip())):
            for text in () if not filled else [list(group)] if wrapped else ([each] for each in group):
                empty = False
                yield f"{path}, line {text[0][0]}", {"text": "".join(line for _, line in text), "style": style}
        if empty:
            raise InputError(f"{path} is empty. Fill it, or take it out of the folder.")
