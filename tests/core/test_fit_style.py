import json
from pathlib import Path

import pytest
import torch

from core import InputError, fit_style
from core.__main__ import main
from core.own_style import OwnStyle

STORED = Path(__file__).parent / "stored" / "style-1.json"


@pytest.fixture(scope="module")
def cross(reviews, complaints):
    return fit_style.fit_style(reviews, complaints, " Cross ")


def test_complaints_fit_near_the_negative_style_and_write_like_it(reviews, cross):
    assert reviews.styles[torch.cdist(torch.tensor([cross.gamma]), reviews.gammas).argmin()] == "negative"
    assert cross.coverage == 1
    assert "clear gain" in cross.report()
    extended = fit_style.with_style(reviews, cross)
    assert (extended.styles, len(reviews.styles)) == (["cross", *reviews.styles], 3)
    samples = extended.generate(n=12, template="the food was _ .")
    assert not {"great", "amazing", "delicious"} & {sample.words[3] for sample in samples}
    assert {len(sample.words) for sample in extended.generate()} == {5}


def test_a_file_as_people_save_it_gives_the_same_style(reviews, complaints, cross, tmp_path, capsys):
    (tmp_path / "mine.txt").write_text(
        "\r\n\r\n  ".join([*complaints, "---", complaints[0].upper()]), encoding="utf-8-sig"
    )
    flags = [str(tmp_path / "mine.txt"), "--out", str(tmp_path / "mine.json"), "--name", "cross"]
    fit_style.main(flags)
    assert OwnStyle.load(tmp_path / "mine.json") == cross
    main(["--style-file", str(tmp_path / "mine.json"), "-n", "1"])
    assert capsys.readouterr().out.endswith(fit_style.with_style(reviews, cross).generate(n=1)[0].text + "\n")
    with pytest.raises(SystemExit, match="already exists"):
        fit_style.main(flags)


def test_a_long_line_is_split_at_its_sentences_ends(complaints):
    assert len(fit_style.read_sentences(" ".join(complaints))) == len(complaints)


@pytest.mark.parametrize(
    ("sentences", "name", "message"),
    [
        (["Fine."] * 20, "a", "10 to 500 different sentences, one a line, not 1"),
        (["word " * 65], "a", "Line 1 has a sentence of over 64 words"),
        ("a" * 10**6, "a", "over 200,000 characters"),
        ([f"Das Essen schmeckte gestern {number}x schlecht." for number in range(10)], "a", "knows only"),
        ([], "Positive", "already has a style named positive"),
        ([], " ", "name has 1 to 30"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_the_cause(reviews, sentences, name, message):
    with pytest.raises(InputError, match=message):
        fit_style.fit_style(reviews, sentences, name)


@pytest.mark.parametrize(
    "change", [{"gamma": [1e9]}, {"sentences": [1]}, {"counts": {}}, {"format_version": 9}], ids=str
)
def test_a_damaged_or_newer_style_is_refused(change):
    with pytest.raises(InputError, match=r"gamma must be|not a complete saved style|Upgrade"):
        OwnStyle.from_json(json.dumps(json.loads(STORED.read_bytes()) | change))


def test_a_style_stored_in_format_1_opens_and_is_fitted_again_to_other_weights(tiny):
    stored = OwnStyle.load(STORED)
    again = fit_style.suited(tiny, stored)
    assert (again.name, again.sentences) == ("cross", stored.sentences)
    assert again.gamma != stored.gamma
    assert fit_style.suited(tiny, again) is again
