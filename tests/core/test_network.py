import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.checkpoint import Checkpoint
from core.network import Conditions, Stream
from core.results import top_candidates


@pytest.fixture(scope="module")
def network(tiny_folder):
    return Checkpoint.load(tiny_folder).network.requires_grad_(False)


def outputs(network, length, width=6, tag_shift=0, word_shift=0, **changes):
    """For the first `length` positions of a batch that is `width` wide."""
    generator = torch.Generator().manual_seed(0)

    def stream(noise_width, belief_width, shift):
        x, evidence = (torch.randn(1, 9, size, generator=generator)[:, :width] for size in (noise_width, belief_width))
        return Stream(x + shift, torch.full((1, width), 0.5), evidence, torch.zeros_like(evidence))

    conditions = Conditions(torch.arange(width)[None] < length, network.gammas()[:1], torch.zeros(1), torch.ones(1, 2))
    prepared = network.prepare(conditions._replace(**changes))
    return [
        output[:, :length] for output in network(stream(17, 17, tag_shift), stream(8, 16, word_shift), *prepared)[:2]
    ]


@pytest.mark.parametrize(
    ("architecture", "tags_read_words", "words_read_tags"),
    [("stdiff", True, True), ("cascade", False, True), ("noncascade", True, True), ("text-only", True, False)],
)
@pytest.mark.parametrize("personalisation", ["player", "token"])
def test_each_variant_reads_what_it_should(store_tiny, architecture, personalisation, tags_read_words, words_read_tags):
    network = Checkpoint.load(store_tiny(architecture=architecture, personalisation=personalisation)).network
    tags, words = outputs(network, 5)
    assert torch.equal(outputs(network, 5, word_shift=1)[0], tags) != tags_read_words
    assert torch.equal(outputs(network, 5, tag_shift=1)[1], words) != words_read_tags
    for change in ({"gamma": network.gammas()[1:]}, {"keywords": torch.tensor([[1, 2]])}):
        changed_tags, changed_words = outputs(network, 5, **change)
        assert not torch.equal(changed_tags, tags)
        assert not torch.equal(changed_words, words)
    # Padding does not reach a text.
    torch.testing.assert_close(outputs(network, 5, width=5), outputs(network, 5, width=9), atol=1e-4, rtol=1e-4)


def test_absent_keywords_are_the_same_as_none(network):
    absent = outputs(network, 6, keywords=torch.full((1, 3), -1))
    torch.testing.assert_close(outputs(network, 6), absent, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "change",
    [
        {"tag_shift": 1},
        {"word_shift": 1},
        {"gamma": torch.zeros(1, 8)},
        {"easy_first": torch.ones(1)},
        {"edges": torch.zeros(1, 2)},
        {"keywords": torch.tensor([[1, 2]])},
    ],
    ids=lambda change: next(iter(change)),
)
def test_each_input_reaches_both_streams(network, change):
    for plain, changed in zip(outputs(network, 6), outputs(network, 6, **change), strict=True):
        assert (plain - changed).abs().max() > 1e-3


@given(st.floats(0.05, 1), st.floats(0, 1))
def test_keys_and_queries_give_the_gaussian_posterior(network, clock, easy_first):
    space, clock = network.word_space, torch.tensor([clock])
    x = 2 * torch.randn(1, 8, generator=torch.Generator().manual_seed(0))
    exact = space.log_prior - (x - space.codes(easy_first)).square().sum(1) / (2 * space.sigma(clock) ** 2)
    found = space.queries(x, clock) @ space.keys(easy_first).T
    torch.testing.assert_close(found[0].softmax(0), exact.softmax(0), atol=1e-3, rtol=0)


def test_the_clock_is_linear_in_context_free_cross_entropy(network):
    space = network.word_space
    torch.manual_seed(0)
    words = torch.multinomial(space.log_prior.exp(), 20_000, replacement=True)
    entropy = -(space.log_prior.exp() * space.log_prior).sum()
    for share in (0.25, 0.5, 0.75):
        clock = torch.full((len(words),), share)
        x = space.vectors[words] + space.sigma(clock)[:, None] * torch.randn(len(words), 8)
        loss = torch.nn.functional.cross_entropy(space.queries(x, clock) @ space.keys().T, words)
        assert loss / entropy == pytest.approx(share, abs=0.03)


@given(st.integers(0, 1000), st.sampled_from([17, 256, 1000, 1024]))
def test_top_candidates_equal_topk(seed, size):
    posterior = torch.rand(2, 3, size, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    torch.testing.assert_close(tuple(top_candidates(posterior, 4)), tuple(posterior.topk(4)))
