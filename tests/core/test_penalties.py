import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.penalties import NEAR_STUTTER_NATS, STUTTER_NATS, Penalties

THE, SOUP, BREAD, RARE = range(4)
LOG_PRIOR = torch.tensor([-3.0, -7.0, -7.0, -11.0])


def cost(words, held=(), rarity=0):
    logits, pinned = torch.zeros(1, len(words), 4), torch.tensor([[place in held for place in range(len(words))]])
    Penalties(LOG_PRIOR, pinned, rarity).apply(logits, torch.eye(4)[words][None].topk(2))
    return -logits[0]


def test_only_the_later_of_two_equal_words_pays_and_a_common_one_only_nearby():
    words = [THE, SOUP, THE, SOUP, BREAD, SOUP, THE]
    expected = [0, 0, NEAR_STUTTER_NATS, STUTTER_NATS / 2, 0, STUTTER_NATS / 2 + STUTTER_NATS / 4, 0]
    assert cost(words)[range(7), words].tolist() == expected


@given(st.integers(0, 61))
def test_a_content_word_pays_less_the_further_back_it_stood(between):
    near, far = (cost([SOUP, *[THE] * count, SOUP])[-1, SOUP] for count in (between, between + 1))
    assert STUTTER_NATS >= near > far > 0


@pytest.mark.parametrize("word", [THE, SOUP])
def test_a_free_word_gives_way_to_the_same_word_pinned_after_it(word):
    assert cost([word, word])[:, word].tolist() == [0, STUTTER_NATS]
    assert cost([word, word], held=[1])[0, word] == STUTTER_NATS


def test_only_rare_words_pay_for_rarity():
    assert cost([THE], rarity=0.5).tolist() == [[0, 0, 0, 1.5]]
