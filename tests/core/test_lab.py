"""Tagging, rewriting, branching, attention and the probes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import core
from core import InputError, Request
from core.probes import corrupt, word_odds

SENTENCE = "The soup at Zorblax was very cold and the waiter was rude."


def test_a_sentence_is_tagged_as_typed(reviews):
    sample = reviews.tag("The waiter brought us cold soup.")
    assert (sample.text, " ".join(sample.tags)) == (
        "The waiter brought us cold soup.",
        "DET NOUN VERB PRON ADJ NOUN PUNCT",
    )


def test_rewriting_changes_more_with_strength_and_keeps_what_it_should(reviews):
    original = reviews.tag(SENTENCE)

    def rewritten(**settings):
        return reviews.generate(source=SENTENCE, steps=8, **settings)

    def changed(strength):
        return np.mean([np.not_equal(sample.words, original.words) for sample in rewritten(strength=strength)])

    assert changed(0.05) < 0.1 < changed(0.6) < changed(1)
    for sample in rewritten(strength=1, keep_syntax=True):
        assert (sample.tags, sample.words[3]) == (original.tags, "Zorblax")


@settings(max_examples=10)
@given(st.integers(0, 5), st.integers(0, 4), st.sampled_from(["pizza", "Zanzibar"]), st.integers(0, 2))
def test_a_branch_shares_its_past_and_holds_its_edit(tiny, step, position, word, number):
    original = tiny.trace(Request(n=3, steps=6, keywords="very", candidates=2))[number]
    branch = tiny.branch(original, step=step, position=position, word=word, tag="x")
    np.testing.assert_array_equal(branch.words.probabilities[:step], original.words.probabilities[:step])
    assert not np.array_equal(branch.words.probabilities[step], original.words.probabilities[step])
    assert (branch.sample.words[position].lower(), branch.sample.tags[position]) == (word.lower(), "X")
    assert "very" in branch.sample.text.lower()


def test_a_branch_of_a_branch_keeps_the_earlier_edit(tiny):
    first = tiny.branch(tiny.trace(Request(length=6, steps=6))[0], step=1, position=2, word="view")
    assert tiny.branch(first, step=3, position=4, word="room").sample.words[2::2] == ["view", "room"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"step": 4}, "step to branch from must be .* 0 to 3"),
        ({"position": 6}, "position must be"),
        ({"word": "two words"}, "Give one word"),
        ({"word": " "}, "Give one word"),
        ({"tag": "NUON"}, "Did you mean NOUN"),
    ],
)
def test_a_bad_edit_names_the_cause(tiny, edit, message):
    with pytest.raises(InputError, match=message):
        tiny.branch(tiny.trace(Request(length=6, steps=4))[0], **{"step": 1, "position": 1, "word": "a"} | edit)


@pytest.mark.parametrize(
    ("architecture", "streams", "mixed"), [("stdiff", 2, True), ("cascade", 2, False), ("text-only", 1, True)]
)
def test_attention_covers_a_texts_own_positions(store_tiny, architecture, streams, mixed):
    model = core.load(store_tiny(architecture=architecture))
    shortest = min(model.trace(Request(n=8, steps=4)), key=lambda each: len(each.held_words))
    size, (between, styled) = streams * len(shortest.held_words), model.attention(shortest)
    assert (between.shape, styled.shape) == ((4, size, size), (4, size, 8))
    np.testing.assert_allclose([between.sum(-1), styled.sum(-1)], 1, atol=0.02)
    assert between[:, 0, -1].any() == mixed


def test_the_forward_process_loses_the_sentence_gradually(reviews):
    trajectory = corrupt(reviews, SENTENCE, Request())
    likeliest = trajectory.words.ids[:, :, 0]
    known = [
        reviews.vocabulary.words[i] for i, held in zip(likeliest[-1], trajectory.held_words, strict=True) if not held
    ]
    assert " ".join(known) == "the soup at was very cold and the waiter was rude ."
    intact = (likeliest == likeliest[-1]).mean(1)
    assert intact[0] < intact[12] < intact[-1]
    with pytest.raises(InputError, match="forward process"):
        reviews.attention(trajectory)


def test_each_style_favours_its_own_words(reviews):
    odds, ids = word_odds(reviews), reviews.vocabulary.ids
    assert [reviews.styles[odds[:, ids[word]].argmax()] for word in ("amazing", "worst", "okay")] == reviews.styles
