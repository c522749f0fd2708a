import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from core import text

TOKENIZER = spacy.blank("en").tokenizer
AWKWARD = """. , ! ? ... : ; ( ) " - / % $ & n't 's 'm 're 've 'll 'd I a do ca wo it we can not gon na the pizza Vegas
BBQ TVs St Dr. p.m. :) 5 8 10 3.5 1/2 2nd 7:30 well done""".split()  # noqa: SIM905


def tokens(string):
    return [token.text for token in TOKENIZER(string)]


def writable(words):
    kept = [""]
    for word in words:
        kept += [word] * text.may_follow(kept[-1], word)
    return kept[1:]


@pytest.mark.parametrize(
    "sentence",
    [
        "I don't think it's \"great\", but we'll pay $5.50 (with a 20% tip).",
        "A well-done steak \u2013 10-15 minutes, and I cannot wait... Dr. Lee's idea!",
        "We're gonna go at 7:30 p.m. :)",
    ],
)
def test_ordinary_text_is_split_as_spacy_does_and_joined_back(sentence):
    assert [piece.typed for piece in text.split(sentence)] == tokens(sentence)
    assert text.join(tokens(sentence)) == sentence


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=6))
def test_joined_words_are_split_again_by_spacy(words):
    cased = text.capitalise(writable(words))
    assert tokens(text.join(cased)) == cased


def test_every_shipped_word_survives_in_common_places(reviews):
    spellings = {spelling for entry in reviews.vocabulary.entries for spelling in entry[1:]}
    broken = [
        words
        for word in sorted(spellings)
        for place in ([word, "."], ["so", word, "."], ["so", word, ",", "yes"])
        if tokens(text.join(words := text.capitalise(writable(place)))) != words
    ]
    assert broken == []


@given(st.text(max_size=40))
def test_splitting_loses_nothing_but_spaces(string):
    assert "".join(piece.typed for piece in text.split(string)) == "".join(string.split())


def test_blanks_are_pieces_of_their_own():
    pieces = [piece.typed for piece in text.split("it was __, _. snake_case")]
    assert pieces == ["it", "was", "_", "_", ",", "_", ".", "snake_case"]


def test_sentences_open_with_a_capital():
    words = ["good", ".", '"', "yes", '"', ",", "i", "said", "...", "twice"]
    assert text.capitalise(words) == ["Good", ".", '"', "Yes", '"', ",", "I", "said", "...", "twice"]
