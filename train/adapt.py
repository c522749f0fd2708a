"""Carry a trained model over to a corpus with other styles and words, or to another kind of network."""

from dataclasses import replace

import torch
from torch import Tensor

from core.checkpoint import Checkpoint
from core.config import NetworkConfig
from core.network import Network
from core.space import unit_scale
from core.vocabulary import Entry, Vocabulary
from train.corpus import Corpus
from train.initialise import (
    JITTER,
    choose_vocabulary,
    describe_styles,
    new_network,
    pretrained_vectors,
    set_word_biases,
)
from train.latents import least_squares

PARENT_PRIOR_WORDS = 20_000  # the parent's word frequencies count as a corpus of this size
_OWN_TO_A_CORPUS = (
    "embeddings",
    "style_",
    "word_biases",
    "word_space",
    "hint_input",
    "projection",
    "residual_output",
    "adapter",
)


def _spelled(entry: Entry, parent: Vocabulary) -> Entry:
    """A corpus in lower case does not unlearn "Monday"."""
    if entry.word == entry.common == entry.proper and entry.word in parent.ids:
        known = parent.entries[parent.ids[entry.word]].common
        return Entry(entry.word, known, known)
    return entry


def _input_blocks(network: Network) -> dict[tuple[int, int], Tensor]:
    """The input weights to each stream from each stream's features. Streams are counted back from the text's."""
    if isinstance(network.stream_input, torch.nn.ModuleList):
        return {(number, number): weight for number, weight in enumerate([*network.stream_input.parameters()][::-1])}
    return {
        (target, source): block
        for target, rows in enumerate(network.stream_input.weight.split(network.widths)[::-1])
        for source, block in enumerate(rows.split(network.features, 1)[::-1])
    }


def _inherit(network: Network, old: Network) -> None:
    """Every weight whose name and shape match, and the inputs that both networks have."""
    inherited = dict(old.named_parameters())
    for name, weight in network.named_parameters():
        if name in inherited and weight.shape == inherited[name].shape and not name.startswith(_OWN_TO_A_CORPUS):
            weight.copy_(inherited[name])
    old_blocks = _input_blocks(old)
    for (target, source), block in _input_blocks(network).items():
        block.zero_()
        if (target, source) in old_blocks:
            # The noisy vector comes first among the features, and means nothing in another latent space.
            new_space = source == 0 and network.config.latent != old.config.latent
            shared = block.shape[1] - network.config.noise_width * new_space
            block[:, -shared:] = old_blocks[target, source][:, -shared:]


@torch.no_grad()
def adapt(
    parent: Checkpoint, corpus: Corpus, config: NetworkConfig, seed: int, vocabulary: Vocabulary | None = None
) -> Checkpoint:
    """The styles become the corpus's, and so does the vocabulary unless one is given.

    Words and styles that the parent knew keep what it learned.
    """
    torch.manual_seed(seed)
    old = parent.network
    entries = (vocabulary or choose_vocabulary(corpus, config.vocabulary_size)).entries
    vocabulary = Vocabulary([_spelled(entry, parent.vocabulary) for entry in entries])
    places = torch.tensor([parent.vocabulary.ids.get(word, -1) for word in vocabulary.words])
    old_sources, sources = pretrained_vectors(parent.vocabulary.words + vocabulary.words).split(
        [len(parent.vocabulary), len(places)]
    )

    def guessed(table: Tensor) -> Tensor:
        """Rows for new words, by regression from the known words' pretrained vectors."""
        return torch.nn.functional.linear(sources, *least_squares(old_sources, table))

    known, noise_vectors = (places >= 0)[:, None], None
    if config.latent == old.config.latent and not config.state_slots:
        codes = old.word_space.codes()
        jittered = unit_scale(unit_scale(guessed(codes)) + JITTER * torch.randn(len(places), config.noise_width))
        noise_vectors = codes[places].where(known, jittered)
    prior = old.word_space.log_prior.exp()
    prior_counts = PARENT_PRIOR_WORDS * prior[places].where(places >= 0, prior.min())
    config = replace(config, quick=False, calibrated=False)
    network = new_network(corpus, vocabulary, sources, config, noise_vectors, prior_counts)
    _inherit(network, old)
    network.embeddings.copy_(old.embeddings[places].where(known, guessed(old.embeddings)))
    same_width = network.style_table.shape[1] == old.style_table.shape[1]
    for style, row in zip(parent.style_names, old.style_table, strict=True):
        if style in corpus.styles and config.personalisation == old.config.personalisation and same_width:
            network.style_table[corpus.styles.index(style)] = row
    set_word_biases(network, corpus, vocabulary)
    same_hints = (corpus.attributes, network.config.brackets) == (parent.attributes, old.config.brackets)
    if network.hint_input and old.hint_input and same_hints:
        network.hint_input.weight.copy_(old.hint_input.weight)
    return Checkpoint(network, vocabulary, describe_styles(corpus), parent.runs, corpus.attributes)
