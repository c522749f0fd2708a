"""Carry a trained model over to a corpus with other styles and other words."""

from dataclasses import replace

import torch
from torch import Tensor

from core.checkpoint import Checkpoint
from core.network import Network
from core.vocabulary import Entry, Vocabulary
from train.corpus import Corpus
from train.initialise import (
    JITTER,
    choose_vocabulary,
    describe_styles,
    fill_spaces,
    pretrained_vectors,
    unit_scale,
)

RIDGE = 0.1  # small beside the Gram matrix of a few thousand words


def _extended(table: Tensor, sources: Tensor, new_sources: Tensor) -> Tensor:
    """Rows for new words, by ridge regression from the known words' pretrained vectors to their rows of `table`."""
    centre, mean = sources.mean(0), table.mean(0)
    centred = sources - centre
    slopes = torch.linalg.solve(centred.T @ centred + RIDGE * torch.eye(len(centre)), centred.T @ (table - mean))
    return (new_sources - centre) @ slopes + mean


def _spelled(entry: Entry, parent: Vocabulary) -> Entry:
    """A corpus in lower case does not unlearn "Monday"."""
    if entry.word == entry.common == entry.proper and entry.word in parent.ids:
        known = parent.entries[parent.ids[entry.word]].common
        return Entry(entry.word, known, known)
    return entry


@torch.no_grad()
def adapt(parent: Checkpoint, corpus: Corpus, seed: int) -> Checkpoint:
    """The vocabulary and the styles become the corpus's. Words and styles that the parent knew keep what it learned."""
    torch.manual_seed(seed)
    old, config = parent.network, parent.network.config
    entries = choose_vocabulary(corpus, config.vocabulary_size).entries
    vocabulary = Vocabulary([_spelled(entry, parent.vocabulary) for entry in entries])
    places = torch.tensor([parent.vocabulary.ids.get(word, -1) for word in vocabulary.words])
    known = (places >= 0)[:, None]
    sources = pretrained_vectors(parent.vocabulary.words + vocabulary.words).split(
        [len(parent.vocabulary), len(places)]
    )

    network = Network(replace(config, vocabulary_size=len(vocabulary), styles=len(corpus.styles)))
    for (name, weight), inherited in zip(network.named_parameters(), old.parameters(), strict=True):
        if name != "embeddings" and weight is not network.style_table:
            weight.copy_(inherited)
    for style, row in zip(parent.styles, old.style_table, strict=True):
        if style.name in corpus.styles:
            network.style_table[corpus.styles.index(style.name)] = row
    network.embeddings.copy_(old.embeddings[places].where(known, _extended(old.embeddings, *sources)))
    guessed = unit_scale(_extended(old.word_space.vectors, *sources))
    guessed = unit_scale(guessed + JITTER * torch.randn_like(guessed))
    fill_spaces(network, corpus, vocabulary, old.word_space.vectors[places].where(known, guessed))
    return Checkpoint(network, vocabulary, describe_styles(corpus), parent.runs)
