import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.agreement import agreeing_odds


def mended(*positions):
    """A position is a pinned word, or its candidates' odds."""
    positions = [own if isinstance(own, dict) else {own: 1.0} for own in positions]
    options, odds = [list(own) for own in positions], [list(own.values()) for own in positions]
    for place, scores in agreeing_odds(options, odds).items():
        odds[place] = scores
    return " ".join(words[own.index(max(own))] for words, own in zip(options, odds, strict=True))


@pytest.mark.parametrize(
    ("positions", "expected"),
    [
        ([{"an": 0.6, "a": 0.4}, {"regular": 0.99, "actual": 0.01}], "a regular"),
        ([{"an": 0.99, "a": 0.01}, {"lovely": 0.6, "excellent": 0.4}], "an excellent"),
        ([{"a": 0.99, "an": 0.01}, "omelette"], "an omelette"),
        (["An", {"lovely": 0.99, "excellent": 0.01}], "An excellent"),
        ([{"cheese": 0.5, "meat": 0.4}, "and", {"cheese": 0.9, "beans": 0.1}], "meat and cheese"),
        ([{"salt": 0.9, "oil": 0.1}, "and", {"salt": 0.5, "pepper": 0.4}], "salt and pepper"),
        ([{"over": 0.999, "up": 0.001}, "and", {"over": 0.999, "out": 0.001}], "over and over"),
        (["a", "omelette", "and", "omelette"], "a omelette and omelette"),
    ],
)
def test_the_least_sure_of_clashing_words_gives_way(positions, expected):
    assert mended(*positions) == expected


@pytest.mark.parametrize(
    "phrase", ["an hour", "a hotel", "a unique", "an uncle", "a one", "a European", "an MRI", "an 8"]
)
def test_an_article_stands_where_spelling_does_not_settle_the_sound(phrase):
    article, word = phrase.split()
    assert mended({article: 0.6, {"a": "an", "an": "a"}[article]: 0.4}, word) == phrase


@given(st.lists(st.lists(st.sampled_from(["a", "an", "egg", "ham", "pie", "and", "n't"]), min_size=1, unique=True)))
def test_a_position_changes_only_to_another_of_its_own_options(options):
    odds = [[0.5**rank for rank in range(1, len(own) + 1)] for own in options]
    for place, scores in agreeing_odds(options, odds).items():
        assert max(scores) > scores[0]
        assert all(score <= own for score, own in zip(scores, odds[place], strict=True))
