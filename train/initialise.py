"""A new network for a corpus: its vocabulary, word vectors, easy-first gains and time warps."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors
import torch
from torch import Tensor

from core.checkpoint import Checkpoint, Style
from core.config import MAX_LENGTH, NetworkConfig
from core.network import Network
from core.space import unit_scale
from core.tags import TAGS
from core.text import is_writable
from core.vocabulary import Vocabulary
from train.corpus import Corpus
from train.grading import log_lifts
from train.latents import fit_latents
from train.schedules import log_sigmas

VECTOR_SOURCE = "distilbert/distilbert-base-uncased"
EASY_FIRST_GAINS = (1.7, 1.25, 1.0)  # by importance bucket, easiest first
ENOUGH_SHORT_DOCUMENTS = 50
STYLE_APART = 3.0  # the logit of a new style's own personality
JITTER = 0.25  # words made of the same pieces ("." and "...") would otherwise share a vector


def choose_vocabulary(corpus: Corpus, size: int) -> Vocabulary:
    """The most frequent words, less the debris that could not be written back as one token."""
    return Vocabulary([entry for entry in corpus.lexicon if is_writable(entry.word)][:size])


def pretrained_vectors(words: list[str]) -> Tensor:
    """(V, 768) DistilBERT's input embeddings, averaged over each word's pieces."""
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(VECTOR_SOURCE, "tokenizer.json"))
    with safetensors.safe_open(Path(hf_hub_download(VECTOR_SOURCE, "model.safetensors")), "pt") as weights:
        table = weights.get_tensor("distilbert.embeddings.word_embeddings.weight")
    pieces = tokenizer.encode_batch(words, add_special_tokens=False)
    return torch.stack([table[piece.ids or [0]].mean(0) for piece in pieces])


def whitened(vectors: Tensor, weights: Tensor, width: int) -> Tensor:
    """Weighted principal components, each of unit variance."""
    weights = (weights / weights.sum())[:, None]
    centred = vectors - (weights * vectors).sum(0)
    variances, axes = torch.linalg.eigh(centred.T @ (weights * centred))
    return centred @ axes[:, -width:] / variances[-width:].clamp(min=1e-4 * variances[-1].item()).sqrt()


def easy_first_gains(importance: Tensor, counts: Tensor) -> Tensor:
    """Buckets that hold equal shares of the corpus's tokens."""
    order = importance.argsort()
    share_before = (counts[order].cumsum(0) - counts[order]) / counts.sum()
    buckets = (share_before * len(EASY_FIRST_GAINS)).long().clamp(max=len(EASY_FIRST_GAINS) - 1)
    return torch.tensor(EASY_FIRST_GAINS)[buckets][order.argsort()]


@torch.no_grad()
def new_network(
    corpus: Corpus,
    vocabulary: Vocabulary,
    vectors: Tensor,
    config: NetworkConfig,
    noise_vectors: Tensor | None = None,
    prior_counts: Tensor | None = None,
) -> Network:
    """`vectors` has a pretrained row for each word of `vocabulary`. Left out, `noise_vectors` are made from those.

    `prior_counts` are added to the corpus's, which may lack some of the words.
    """
    sizes = {"vocabulary_size": len(vocabulary), "styles": len(corpus.styles), "attributes": len(corpus.attributes)}
    network = Network(replace(config, brackets=len(corpus.brackets) > 0, **sizes))  # type: ignore[arg-type]
    places = {entry.word: index for index, entry in enumerate(corpus.lexicon)}
    in_lexicon = [places.get(word, -1) for word in vocabulary.words]
    counts = torch.from_numpy(np.append(np.bincount(corpus.words), 0)[in_lexicon]).float()
    counts = counts.clamp(min=1) if prior_counts is None else counts + prior_counts
    importance = torch.from_numpy(np.append(corpus.importance, np.inf)[in_lexicon])
    tag_counts = torch.from_numpy(np.bincount(corpus.tags, minlength=len(TAGS))).float() + 1
    # Flatter weights here: the learned embeddings must tell rare words apart too.
    network.embeddings.copy_(unit_scale(whitened(vectors, counts.sqrt(), config.embedding_width)))
    if noise_vectors is None and not config.state_slots:
        noise_vectors = unit_scale(whitened(vectors, counts, config.noise_width))
        noise_vectors = unit_scale(noise_vectors + JITTER * torch.randn_like(noise_vectors))
    if noise_vectors is not None:
        network.word_space.vectors.copy_(noise_vectors)
    network.tag_space.vectors.copy_(unit_scale(torch.eye(len(TAGS))))
    fit_latents(network, corpus, vocabulary)
    for space, own_counts in ((network.word_space, counts), (network.tag_space, tag_counts)):
        space.log_prior.copy_((own_counts / own_counts.sum()).log())
        space.log_sigmas.copy_(log_sigmas(space, config.noise_schedule))
    if config.easy_first == "gain":
        network.word_space.gains.copy_(easy_first_gains(importance, counts))
    if config.style_words and config.personalisation == "player":  # far apart, so that each can have its own biases
        network.style_logits.copy_(STYLE_APART * torch.eye(*network.style_logits.shape))
    return network


@torch.no_grad()
def set_word_biases(network: Network, corpus: Corpus, vocabulary: Vocabulary) -> None:
    """To how much more often each style uses each word than the corpus does.

    Counting finds at once what a small corpus would be memorised before the personalities had learned.
    """
    if network.config.style_words:
        network.word_biases.copy_((network.gammas().pinverse() @ log_lifts(corpus, vocabulary)).T)


def describe_styles(corpus: Corpus) -> list[Style]:
    sizes = np.diff(corpus.document_offsets)
    sentence_sizes = np.diff(corpus.sentence_bounds)
    sentence_styles = corpus.document_styles.repeat(np.diff(corpus.document_bounds))
    styles = []
    for index, name in enumerate(corpus.styles):
        own = corpus.document_styles == index
        short = own & (sizes <= MAX_LENGTH)
        if short.sum() >= min(ENOUGH_SHORT_DOCUMENTS, own.sum() / 2):
            lengths = np.bincount(sizes[short], corpus.document_weights[short], MAX_LENGTH + 1)
        else:  # nearly all documents are too long to write whole, so the model writes sentences
            lengths = np.bincount(sentence_sizes[sentence_styles == index].clip(max=MAX_LENGTH), None, MAX_LENGTH + 1)
        tags = np.bincount(corpus.tags[own.repeat(sizes)], minlength=len(TAGS))
        styles.append(Style(name, lengths[1:].round(2).tolist(), tags.tolist()))
    return styles


def new_checkpoint(
    corpus: Corpus, config: NetworkConfig, seed: int, vocabulary: Vocabulary | None = None
) -> Checkpoint:
    torch.manual_seed(seed)
    vocabulary = vocabulary or choose_vocabulary(corpus, config.vocabulary_size)
    network = new_network(corpus, vocabulary, pretrained_vectors(vocabulary.words), config)
    set_word_biases(network, corpus, vocabulary)
    return Checkpoint(network, vocabulary, describe_styles(corpus), attributes=corpus.attributes)
