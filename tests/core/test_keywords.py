import re
from itertools import combinations

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from core import InputError, Request
from core.keywords import placements
from core.mbr import least_risky

phrases = st.lists(st.lists(st.sampled_from(["pizza", "was", "cold"]), min_size=1, max_size=3), min_size=1, max_size=4)


@settings(max_examples=25)
@given(phrases, st.integers(0, 9), st.floats(0, 1))
def test_keywords_always_appear_in_order(tiny, phrases, spare, t):
    keywords, needed = [" ".join(phrase) for phrase in phrases], sum(map(len, phrases))
    for sample in tiny.generate(keywords=keywords, length=(1, needed + spare), t1=t, t2=t, steps=3, n=3):
        assert re.search(".*".join(keywords), " ".join(sample.words).lower())


@given(st.lists(st.integers(1, 2), min_size=1, max_size=3), st.integers(0, 100))
def test_placements_equal_a_sum_over_every_arrangement(sizes, seed):
    length, count = 7, sum(sizes)
    log_odds = torch.randint(-2, 1, (length, count), generator=torch.Generator().manual_seed(seed)).float()
    joined = [sum(sizes[:index]) for index, size in enumerate(sizes) if size == 2]
    arrangements = [
        list(places)
        for places in combinations(range(length), count)
        if all(places[k] + 1 == places[k + 1] for k in joined)
    ]
    scores = torch.stack([log_odds[places, range(count)].sum() for places in arrangements])
    grids = torch.eye(length)[torch.tensor(arrangements)].mT  # (arrangements, L, K)
    expected = (scores.softmax(0)[:, None, None] * grids).sum(0)
    torch.testing.assert_close(placements(log_odds[None], sizes, best_only=False)[0], expected)
    torch.testing.assert_close(placements(log_odds[None], sizes, best_only=True)[0], grids[scores.argmax()])


def test_keywords_can_be_typed_in_several_ways(tiny):
    expected = tiny.generate(keywords=["soup", "very cold"], steps=2)
    for typed in ('soup "very cold"', " SOUP, \u201cVery  cold\u201d "):
        assert tiny.generate(keywords=typed, steps=2) == expected
    assert tiny.generate(keywords=" ", steps=2) == tiny.generate(steps=2)


def test_keywords_go_around_a_template_and_use_its_words(tiny):
    (sample,) = tiny.generate(template="the _ was Zanzibar _", keywords="soup was cold", n=1, steps=2)
    assert sample.text == "The soup was Zanzibar cold"


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"keywords": "soup Zanzibar"}, "cannot write the keyword 'Zanzibar'"),
        ({"keywords": "shitty"}, "cannot write the keyword"),
        ({"keywords": 'soup "very cold'}, "unclosed"),
        ({"keywords": "soup " * 25}, "25 keywords and the limit is 24"),
        ({"keywords": "soup was cold", "length": 2}, "do not fit in 2 positions"),
        ({"keywords": '"very cold"', "template": "_ was _"}, "do not fit in the template's blanks"),
        ({"n": 20_000, "candidates": 2}, "n times candidates"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_names_the_cause(tiny, bad, message):
    with pytest.raises(InputError, match=message):
        tiny.generate(**bad)


def test_the_least_risky_text_is_the_one_most_like_the_rest():
    assert least_risky(["a dog ran off", "the soup was cold today", "The soup was cold", "that soup was cold"]) == 2


def test_candidates_keep_the_lengths_and_trace_the_chosen_text(tiny):
    plain, chosen = (tiny.generate(n=6, steps=2, candidates=count) for count in (1, 5))
    assert chosen != plain
    assert [len(sample.words) for sample in chosen] == [len(sample.words) for sample in plain]
    assert [trace.sample for trace in tiny.trace(Request(n=6, steps=2, candidates=5))] == chosen
