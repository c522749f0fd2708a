import csv
import gzip
import io
import json

import datasets
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import InputError
from train.columns import Columns
from train.reading import Row, read_rows
from train.sources import ReadOptions

ROWS = [Row("Good soup.", "positive"), Row("Bad soup.", "negative")]
CLEAN = b'{"text": "Good soup.", "style": "positive"}\n{"text": "Bad soup.", "style": "negative"}\n'
NUMBERED = datasets.Dataset.from_dict(
    {"text": ["Good soup.", "Bad soup."], "label": [1, 0]},
    datasets.Features({"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["negative", "positive"])}),
)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet():
    NUMBERED.to_parquet(file := io.BytesIO())
    return file.getvalue()


TITLED = [
    ["Reviews"],
    [],
    [None, "Review", "Sentiment"],
    [1, "Good soup.", "Positive "],
    [],
    [2, "Bad soup.", "negative"],
]


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("marked.jsonl", b"\xef\xbb\xbf" + CLEAN),
        ("windows.jsonl", CLEAN.replace(b"\n", b"\r\n\r\n")),
        ("cased.jsonl", CLEAN.replace(b'"text"', b'"Text "').replace(b"positive", b" POSITIVE")),
        ("blank.jsonl", CLEAN + b'{"text": " ", "style": ""}'),
        ("nameless", CLEAN),
        ("comma.csv", b'Text,Style\r\n"Good soup.", positive\r\n\r\n,\r\nBad soup.,NEGATIVE\r\n'),
        ("titled.CSV", b'My reviews\n\nid;"style";text\n1;positive;Good soup.\n2;negative;Bad soup.;\n'),
        ("tabs.txt", b"\xef\xbb\xbfReview_Text\tlabel\nGood soup.\tpositive\nBad soup.\tnegative"),
        ("book.xlsx", workbook(notes=[["Read me"]], data=TITLED)),
        ("hub.parquet", parquet()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them_read_the_same(tmp_path, name, content, zipped):
    path = tmp_path / (name + ".gz" * zipped)
    path.write_bytes(gzip.compress(content) if zipped else content)
    assert read_rows(path) == ROWS


@given(
    st.lists(st.text('ab ,;|\t"\n', min_size=1).map(lambda text: f"x{text}x"), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("text", "label"), *((text, "a") for text in texts)])
    assert [row.text for row in read_rows(path)] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bad.jsonl", b"", "holds no texts"),
        ("bad.jsonl", CLEAN + b"text,style", "line 3 is not a JSON object"),
        ("bad.jsonl", CLEAN + b'{"text": "Fine."}', "line 3 cannot be used: it has no label"),
        ("bad.jsonl", b'{"text": "Fine.", "labels": [1, 2]}', "one text or number"),
        ("bad.jsonl", CLEAN.decode().encode("utf-16"), "not UTF-8.*--encoding"),
        ("bad.csv", "text,style\nFine,a".encode("utf-16-le"), "not UTF-8.*--encoding"),
        ("bad.csv", b"Notes\nwords;mood\nFine;3", "columns are 'words', 'mood'.*--text-column and --style-column"),
        ("bad.csv", b"text,label,author\nFine,a,b", "which column holds the label"),
        ("bad.csv", b"text,style\nFine, really,a", "line 2: it has 3 cells"),
        ("bad.csv", b'text,style\n"Fine,a\nBad,b', "line 2: unexpected end"),
        ("bad.csv", b"text,style,Text\na,b,c", "two columns named 'text'"),
        ("bad.csv", b"mr,ref\nname[Aromi,Fine.", "line 2: 'mr' must look like"),
        ("bad.xlsx", workbook(train=TITLED, test=TITLED), "sheets 'train', 'test'.*--subset"),
        ("bad.xlsx", CLEAN, "Cannot read"),
        ("bad.parquet", parquet()[:-9], "Cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path / name)


def test_options_name_the_columns_the_encoding_and_the_sheet(tmp_path):
    (tmp_path / "a.csv").write_bytes("text;Words;Mood\n1;Café;calm".encode("cp1252"))
    assert read_rows(tmp_path / "a.csv", ReadOptions(Columns("words", "MOOD"), "cp1252")) == [Row("Café", "calm")]
    (tmp_path / "a.xlsx").write_bytes(workbook(train=TITLED, test=[["text", "label"], ["Fine.", 1.0]]))
    assert read_rows(tmp_path / "a.xlsx", ReadOptions(subset="Test")) == [Row("Fine.", "1")]


def test_stars_become_sentiments_on_request(tmp_path):
    path, stars = tmp_path / "rated.jsonl", ReadOptions(Columns(stars=True))
    path.write_text(
        "\n".join(json.dumps({"text": "So.", "stars": each}) for each in (1, "2 star", 3.0, "4/5", "★" * 5))
    )
    assert [row.style for row in read_rows(path, stars)] == ["negative"] * 2 + ["neutral"] + ["positive"] * 2
    assert read_rows(path)[2].style == "3"
    path.write_text('{"text": "So.", "rating": 9}')
    with pytest.raises(InputError, match="from 1 to 5, not '9'"):
        read_rows(path, stars)


def test_a_folder_has_a_text_a_line_or_a_wrapped_paragraph(tmp_path):
    (tmp_path / "Posts.txt").write_text("so tired\nso glad\n\nso what\nso there\n\nso long\n")
    (tmp_path / "book.TXT").write_text("It was a dark\nnight.\n\n" * 3)
    (tmp_path / "README.md").write_text("Not a style.")
    rows = read_rows(tmp_path)
    assert [row.style for row in rows] == ["posts"] * 5 + ["book"] * 3
    assert rows[-1].text == "It was a dark\nnight."


def test_a_hub_dataset_is_streamed_with_its_class_names(tmp_path, monkeypatch):
    asked = []

    def load_dataset(*names, **options):
        asked.append((names, options))
        return NUMBERED.to_iterable_dataset()

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    monkeypatch.chdir(tmp_path)
    path = type(tmp_path)
    assert read_rows(path("owner/soups"), ReadOptions(subset="all")) == ROWS
    with pytest.raises(InputError, match="No such file"):
        read_rows(path("data/soups.csv"))
    assert asked == [(("owner/soups", "all"), {"split": "train", "streaming": True})]


def test_rows_whose_group_is_nan_do_not_form_a_group(tmp_path):
    path = tmp_path / "exported.jsonl"
    path.write_text('{"text": "Fine.", "style": "a", "group": NaN}\n{"text": NaN, "style": "a", "group": 1}\n')
    assert read_rows(path) == [Row("Fine.", "a")]
