import torch

from core.penalties import ECHO_NATS, STUTTER_NATS, Penalties

THE, SOUP, BREAD, RARE = range(4)
LOG_PRIOR = torch.tensor([-3.0, -7.0, -7.0, -11.0])


def cost(words, held=(), rarity=0):
    logits, pinned = torch.zeros(1, len(words), 4), torch.tensor([[place in held for place in range(len(words))]])
    Penalties(LOG_PRIOR, pinned, rarity).apply(logits, torch.eye(4)[words][None].topk(2))
    return -logits[0]


def test_only_the_later_of_two_equal_content_words_pays():
    words = [THE, SOUP, THE, SOUP, BREAD, SOUP]
    assert cost(words)[range(6), words].tolist() == [0, 0, 0, ECHO_NATS, 0, 2 * ECHO_NATS]


def test_a_free_word_gives_way_to_the_same_word_pinned_after_it():
    assert cost([THE, THE])[:, THE].tolist() == [0, STUTTER_NATS]
    assert cost([THE, THE], held=[1])[0, THE] == STUTTER_NATS


def test_only_rare_words_pay_for_rarity():
    assert cost([THE], rarity=0.5).tolist() == [[0, 0, 0, 1.5]]
