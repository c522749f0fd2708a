import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.config import MAX_LENGTH
from train import __main__ as command
from train import intake
from train.reading import Row

FINE = [(f"The soup of day {number} was not what we had hoped for.", "sad") for number in range(50)]


@pytest.fixture
def dry_run(tmp_path, tiny_folder, capsys):
    def run(rows, *flags, header=("text", "label"), **dialect):
        with (tmp_path / "texts.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows([header, *rows])
        command.main([str(tmp_path / "texts.csv"), "--dry-run", "--start-from", str(tiny_folder), *flags])
        assert [path.name for path in tmp_path.iterdir()] == ["texts.csv"]
        return capsys.readouterr().out

    return run


def test_a_dry_run_accounts_for_every_row(dry_run):
    odd = [("", "sad"), ("No label.", ""), ("It rained all day. " * 20, "sad"), ("on and " * 40, "sad"), (":)", "sad")]
    report = dry_run(odd + FINE)
    for line in (
        "line 2: dropped: it has no text",
        "line 3: dropped: it has no label",
        "line 4: split at sentence ends: it has over 64 words (2 texts)",
        "line 5: dropped: a sentence has over 64 words",
        "line 6: dropped: it has no words",
        "sad: 51 rows, 52 texts, lengths 13 to 60 words, median 13",
        "vocabulary coverage: 93.3%",
    ):
        assert line in report


def test_typing_habits_give_the_same_texts():
    clean, typed = intake.Intake(), intake.Intake()
    clean.add("", Row('It\'s "fine". Really.', "a"))
    typed.add("", Row("It\u2019s  \u201cfine\u201d.\r\nReally.", "a"))
    assert clean == typed


@given(st.lists(st.integers(1, MAX_LENGTH + 5), min_size=1, max_size=8))
def test_splitting_loses_only_the_sentences_that_it_reports(lengths):
    sentences = [" ".join(["word"] * length) + "." for length in lengths]
    found = intake.Intake()
    found.add("", Row(" ".join(sentences), "a"))
    fitting = [sentence for sentence, length in zip(sentences, lengths, strict=True) if length < MAX_LENGTH]
    assert " ".join(row.text for row in found.texts) == " ".join(fitting)
    assert max(found.lengths["a"], default=0) <= MAX_LENGTH
    assert sum("dropped" in note.outcome for note in found.notes) == len(sentences) - len(fitting)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "corpus is empty"),
        (FINE + [("What a day it was.", "glad")] * 49, "too small.*'glad' has 49"),
        (FINE + [("Die Suppe war leider kalt, und der Kellner kam nie.", "böse")] * 50, "'böse' are not English"),
        ([(text, number) for number, (text, _) in enumerate(FINE)], "over 32 styles"),
    ],
    ids=["empty", "small", "German", "ids as labels"],
)
def test_a_corpus_that_cannot_be_learned_is_refused(dry_run, rows, message):
    with pytest.raises(SystemExit, match=message):
        dry_run(rows)


def test_styles_and_rows_can_be_limited(dry_run, monkeypatch):
    rows = FINE + [("What a day it was.", "glad")] * 9
    assert "9 dropped: its style is not among --styles" in dry_run(rows, "--styles", "SAD")
    monkeypatch.setattr(intake, "MAX_ROWS", 55)
    with pytest.raises(SystemExit, match=r"past the limit.*--max-rows"):
        dry_run(rows)
    assert "50 rows kept" in dry_run(rows, "--max-rows", "50")
