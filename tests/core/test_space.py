import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.space import BUCKETS
from train.noising import noised
from train.schedules import log_sigmas


@pytest.fixture(scope="module")
def space(new_tiny):
    return new_tiny(easy_first="buckets", noise_schedule="sqrt").network.word_space


@given(st.floats(0, 1), st.integers(3, 20), st.integers(0, 99))
def test_buckets_are_noised_in_turn_from_the_most_important(space, clock, length, seed):
    importance = torch.rand(1, length, generator=torch.Generator().manual_seed(seed))
    own = space.own_clocks(torch.full((1, length), clock), importance, importance >= 0)[0]
    assert (own[importance[0].argsort()].diff() >= 0).all()
    assert len(own[(own > 0) & (own < 1)].unique()) <= 1
    assert own.mean().item() == pytest.approx(clock, abs=1 / length + 1e-6)


def test_the_posterior_over_hidden_buckets_is_calibrated(space):
    torch.manual_seed(0)
    words = torch.multinomial(space.log_prior.exp(), 30_000, replacement=True).view(-1, BUCKETS)
    clock = torch.full(words.shape, 0.5)
    own = space.own_clocks(clock, torch.rand(words.shape), words >= 0)
    x = space.as_seen(noised(space, space.codes()[words], own, torch.Generator().manual_seed(1)), own, clock)
    odds, guesses = space.logits(x, clock, space.keys()).softmax(-1).max(-1)
    assert odds.mean().item() == pytest.approx((guesses == words).float().mean().item(), abs=0.03)


@pytest.mark.parametrize(("schedule", "signal"), [("sqrt", 1 - 0.5001**0.5), ("cosine", 0.4938)])
def test_the_papers_schedules_leave_their_share_of_signal_half_way(space, schedule, signal):
    sigmas = log_sigmas(space, schedule).exp()
    assert (sigmas.diff() >= 0).all()
    assert 1 / (1 + sigmas[len(sigmas) // 2].item() ** 2) == pytest.approx(signal, abs=1e-3)
