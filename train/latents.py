"""Fit a new network's pretrained latents and its adapter, on a sample of the corpus."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core.config import MAX_LENGTH, PIECE_SLOTS
from core.network import Network
from core.vocabulary import Vocabulary
from train.corpus import Corpus
from train.encoders import encode, spelled

SAMPLE_TEXTS = 600
RIDGE = 0.1  # small beside the Gram matrix of a few thousand rows


def least_squares(inputs: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
    """A linear layer's weight and bias."""
    centre, mean = inputs.mean(0), outputs.mean(0)
    centred = inputs - centre
    slopes = torch.linalg.solve(centred.T @ centred + RIDGE * torch.eye(len(centre)), centred.T @ outputs)
    return slopes.T, mean - centre @ slopes


def _sample(corpus: Corpus, ids: NDArray) -> list[slice]:
    """Token ranges: the openings of random documents, and a sentence for each word that those lack."""
    offsets, bounds = corpus.document_offsets, corpus.sentence_bounds
    documents = np.random.default_rng(0).permutation(len(offsets) - 1)[:SAMPLE_TEXTS]
    spans = [slice(offsets[each], min(offsets[each + 1], offsets[each] + MAX_LENGTH)) for each in documents]
    seen = {-1, *np.concatenate([ids[span] for span in spans]).tolist()}
    for word, token in zip(*np.unique(ids, return_index=True), strict=True):
        if word not in seen:
            sentence = np.searchsorted(bounds, token, side="right")
            start = max(bounds[sentence - 1], token - MAX_LENGTH // 2)
            spans.append(slice(start, min(bounds[sentence], start + MAX_LENGTH)))
            seen.update(ids[spans[-1]].tolist())
    return sorted(spans, key=lambda span: span.stop - span.start)


@torch.no_grad()
def fit_latents(network: Network, corpus: Corpus, vocabulary: Vocabulary) -> None:
    """With an encoder, latents are its states' principal components, and a word's vector becomes their mean."""
    config, space, adapter = network.config, network.word_space, network.adapter
    if not config.state_slots and adapter is None:
        return
    ids = corpus.ids_in(vocabulary)
    spans = _sample(corpus, ids)
    texts = [spelled(vocabulary, ids[span].tolist(), corpus.tags[span].tolist()) for span in spans]
    words = torch.from_numpy(np.concatenate([ids[span] for span in spans])).long()
    known, words = words >= 0, words[words >= 0]
    latents = space.codes()[words]
    if config.state_slots:
        encoded = encode(config.latent, texts, config.state_slots)
        states = torch.cat(encoded.states)[known]
        centre = states.mean(0)
        variances, axes = torch.linalg.eigh(torch.cov(states.T))
        weight = axes[:, -config.noise_width :].T / variances[-config.noise_width :].mean().sqrt()
        network.projection.load_state_dict({"weight": weight, "bias": -weight @ centre})
        latents = network.projection(states)
        space.vectors.copy_(torch.zeros_like(space.vectors).index_add_(0, words, latents))
        space.vectors /= words.bincount(minlength=len(vocabulary)).clamp(min=1)[:, None]
        space.spread.copy_((latents - space.vectors[words]).square().mean())
    if adapter:
        memory = encode("bart", texts, PIECE_SLOTS) if adapter.trained else encoded
        weight, bias = least_squares(latents, torch.cat(memory.states)[known])
        adapter.linear.load_state_dict({"weight": weight, "bias": bias})
        adapter.ends.copy_(memory.ends)
