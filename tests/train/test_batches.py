import re

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.vocabulary import Vocabulary
from train.initialise import choose_vocabulary
from train.loss import DenoisingLoss
from train.noising import draw_clocks
from train.windows import DOCUMENT, Batch, Windows, both_sides


@pytest.fixture(scope="module")
def vocabulary(corpus):
    return choose_vocabulary(corpus, 100)


@pytest.fixture(scope="module")
def windows(corpus, vocabulary):
    return Windows(corpus, vocabulary)


@given(st.integers(0, 10**6))
def test_a_batch_holds_whole_sentences_and_their_own_keywords(windows, vocabulary, seed):
    batch = windows.draw(300, np.random.default_rng(seed))
    assert batch.words.shape[1] <= 64
    for words, keywords in zip(batch.words.tolist(), batch.keywords.tolist(), strict=True):
        assert re.fullmatch(r"(the \w+ was (very )?\w+( \. ?|$))+", " ".join(vocabulary.words[i] for i in words))
        remaining = iter(words)
        assert all(keyword in remaining for keyword in keywords if keyword >= 0)  # in order


def test_validation_documents_are_never_trained_on(corpus, vocabulary, windows):
    assert not corpus.held_out[windows.table[:, DOCUMENT]].any()
    assert corpus.held_out[Windows(corpus, vocabulary, held_out=True).table[:, DOCUMENT]].all()


def test_styles_are_drawn_far_more_evenly_than_three_to_one(windows):
    rng = np.random.default_rng(0)
    styles = torch.cat([windows.draw(600, rng).styles for _ in range(100)])
    assert 0.37 < styles.float().mean() < 0.5


def test_whole_texts_can_be_favoured_in_training_but_not_in_validation(corpus, new_tiny):
    def whole_share(windows):
        whole = np.diff(corpus.document_offsets)[windows.table[:, DOCUMENT]] <= 64
        return np.average(whole, weights=np.diff(windows.cumulative))

    plain, boosted = ([*map(whole_share, both_sides(corpus, new_tiny(), whole_boost=boost))] for boost in (1, 10))
    assert boosted[0] / (1 - boosted[0]) == pytest.approx(10 * plain[0] / (1 - plain[0]), rel=0.1)
    assert boosted[1] == plain[1]


def test_a_word_outside_the_vocabulary_has_no_id(corpus, vocabulary):
    smaller = Vocabulary([entry for entry in vocabulary.entries if entry.word != "soup"])
    assert {corpus.lexicon[i].word for i in corpus.words[corpus.ids_in(smaller) < 0]} == {"soup"}


def test_and_no_loss(new_tiny):
    unknown, zeros = torch.full((4, 5), -1), torch.zeros(4, 5, dtype=torch.long)
    batch = Batch(unknown, zeros, zeros[:, 0], zeros[:, :2], unknown, torch.zeros(4, 5, 5, 10), zeros[:, :0])
    tag_loss, word_loss = DenoisingLoss(new_tiny().network)(batch, torch.Generator(), self_condition=True)
    assert word_loss == 0 < tag_loss


def test_focus_draws_more_clocks_at_which_words_are_decided():
    plain, focused = (draw_clocks(4000, 1, torch.Generator(), "stdiff", focused=each)[1] for each in (False, True))
    assert ((focused - 0.5).abs() < 0.2).sum() > 1.3 * ((plain - 0.5).abs() < 0.2).sum()


@pytest.mark.parametrize("focused", [False, True])
def test_the_clock_mix_covers_every_way_of_sampling(focused):
    syntax, text = draw_clocks(4000, 12, torch.Generator().manual_seed(0), "stdiff", focused=focused)
    situations = {
        "complete overlap": (syntax == text).all(1),
        "syntax ahead": ((syntax > 0) & (syntax < text)).all(1),
        "syntax alone": (text == 1).all(1),
        "text on finished syntax": (syntax == 0).all(1) & (text > 0).all(1),
        "tagging": (text == 0).all(1),
        "pinned words": (text == 0).any(1) & (text > 0).any(1),
        "pattern with wildcards": (syntax == 0).any(1) & (syntax > 0).any(1),
    }
    assert [name for name, rows in situations.items() if rows.float().mean() < 0.015] == []
