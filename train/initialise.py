"""A new network for a corpus: its vocabulary, word vectors, easy-first gains and time warps."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors
import torch
from torch import Tensor
from torch.nn import functional as F

from core.checkpoint import Checkpoint, Style
from core.config import MAX_LENGTH, NetworkConfig
from core.network import Network
from core.space import CLEAN_SIGMA, CLOCK_KNOTS, PURE_NOISE_SIGMA, NoiseSpace
from core.tags import TAGS
from core.text import is_writable
from core.vocabulary import Vocabulary
from train.corpus import Corpus

VECTOR_SOURCE = "distilbert/distilbert-base-uncased"
EASY_FIRST_GAINS = (1.7, 1.25, 1.0)  # by importance bucket, easiest first
ENOUGH_SHORT_DOCUMENTS = 50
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


def unit_scale(vectors: Tensor) -> Tensor:
    return F.normalize(vectors, dim=1) * math.sqrt(vectors.shape[1])


def easy_first_gains(importance: Tensor, counts: Tensor) -> Tensor:
    """Buckets that hold equal shares of the corpus's tokens."""
    order = importance.argsort()
    share_before = (counts[order].cumsum(0) - counts[order]) / counts.sum()
    buckets = (share_before * len(EASY_FIRST_GAINS)).long().clamp(max=len(EASY_FIRST_GAINS) - 1)
    return torch.tensor(EASY_FIRST_GAINS)[buckets][order.argsort()]


def fill_space(space: NoiseSpace, vectors: Tensor, counts: Tensor, draws: int = 2048) -> None:
    """Also warp the clock so that context-free cross-entropy is linear in it: each step reveals about as much."""
    space.vectors.copy_(vectors)
    space.log_prior.copy_((counts / counts.sum()).log())
    tokens = torch.multinomial(counts, draws, replacement=True)
    noise = torch.randn(draws, vectors.shape[1])
    log_sigmas = torch.linspace(math.log(CLEAN_SIGMA), math.log(PURE_NOISE_SIGMA), 64)
    entropies = []
    for sigma in log_sigmas.exp():
        # The posterior's entropy has the same expectation as its cross-entropy, with less variance.
        logits = space.log_prior + (vectors[tokens] + sigma * noise) @ vectors.T / sigma**2
        entropies.append(torch.special.entr(logits.softmax(1)).sum(1).mean().item())
    rising = np.maximum.accumulate(entropies)
    knots = np.interp(np.linspace(0, rising[-1], CLOCK_KNOTS), rising, log_sigmas)
    knots[[0, -1]] = log_sigmas[[0, -1]]
    space.log_sigmas.copy_(torch.from_numpy(knots))


def _lexicon_ids(corpus: Corpus, vocabulary: Vocabulary) -> list[int]:
    return [index for index, entry in enumerate(corpus.lexicon) if entry.word in vocabulary.ids]


def word_counts(corpus: Corpus, vocabulary: Vocabulary) -> Tensor:
    return torch.from_numpy(np.bincount(corpus.words)[_lexicon_ids(corpus, vocabulary)]).float()


def fill_spaces(network: Network, corpus: Corpus, vocabulary: Vocabulary, noise_vectors: Tensor) -> None:
    counts, importance = word_counts(corpus, vocabulary), corpus.importance[_lexicon_ids(corpus, vocabulary)]
    tag_counts = torch.from_numpy(np.bincount(corpus.tags, minlength=len(TAGS))).float() + 1
    fill_space(network.word_space, noise_vectors, counts)
    fill_space(network.tag_space, unit_scale(torch.eye(len(TAGS))), tag_counts)
    network.word_space.gains.copy_(easy_first_gains(torch.from_numpy(importance), counts))


@torch.no_grad()
def new_network(corpus: Corpus, vocabulary: Vocabulary, vectors: Tensor, config: NetworkConfig) -> Network:
    """`vectors` has a row for each word of `vocabulary`."""
    network = Network(replace(config, vocabulary_size=len(vocabulary), styles=len(corpus.styles)))
    counts = word_counts(corpus, vocabulary)
    noise_vectors = unit_scale(whitened(vectors, counts, config.noise_width))
    fill_spaces(network, corpus, vocabulary, unit_scale(noise_vectors + JITTER * torch.randn_like(noise_vectors)))
    # Flatter weights here: the learned embeddings must tell rare words apart too.
    network.embeddings.copy_(unit_scale(whitened(vectors, counts.sqrt(), config.embedding_width)))
    return network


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


def new_checkpoint(corpus: Corpus, config: NetworkConfig, seed: int) -> Checkpoint:
    torch.manual_seed(seed)
    vocabulary = choose_vocabulary(corpus, config.vocabulary_size)
    network = new_network(corpus, vocabulary, pretrained_vectors(vocabulary.words), config)
    return Checkpoint(network, vocabulary, describe_styles(corpus))
