"""A classifier on noisy word vectors, for plug-and-play control of tags, phrases and content."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.blocks import norm
from core.checkpoint import load_weights, save_weights
from core.config import LABELS, MAX_LENGTH, NetworkConfig
from core.network import Conditions, Network, Stream
from core.plugins import Latents
from core.storage import read_json, reading, write_json
from core.tags import TAGS

FORMAT_VERSION = 1
HEADER, WEIGHTS = "classifier.json", "classifier.safetensors"
CHART_RANK = 16
RARE_LOGIT = -5.0  # where a chart starts: nearly all its cells are empty


class Labels(NamedTuple):
    """What is true of texts, or wanted of them. -1 leaves an entry open, and None leaves a whole part open."""

    tags: Tensor | None  # (B, L) ids
    chart: Tensor | None  # (B, L, L, labels) 1 or 0
    attributes: Tensor | None  # (B, A) 1 or 0


class Classifier(nn.Module):
    def __init__(self, body: NetworkConfig, attributes: int, brackets: bool) -> None:
        super().__init__()
        self.attributes, self.brackets = attributes, brackets
        self.body = Network(body)
        self.splits = [len(TAGS), 2 * len(LABELS) * CHART_RANK, attributes]
        self.heads = nn.Linear(body.text_width, sum(self.splits))
        self.by_size = nn.Parameter(torch.zeros(MAX_LENGTH, len(LABELS)))

    def forward(self, latents: Latents, labels: Labels) -> Tensor:
        """(B,) log p(labels | latents)."""
        present, embeddings = latents.present, self.body.embeddings
        ones = torch.ones(len(present), 1, device=present.device)
        conditions = Conditions(present, ones, latents.easy_first * ones[:, 0], ones.expand(-1, 2))
        evidence = latents.words.to(embeddings.dtype) @ embeddings
        words = Stream(latents.x, latents.clock, evidence, torch.zeros_like(evidence))
        (states,) = self.body.states(words, words, *self.body.prepare(conditions))
        tags, ends, mentions = self.heads(norm(states)).float().split(self.splits, -1)

        total = states.new_zeros(len(present), dtype=torch.float32)
        if labels.tags is not None:
            total = total - F.cross_entropy(tags.mT, labels.tags, ignore_index=-1, reduction="none").sum(1)
        if labels.chart is not None:
            first, last = ends.unflatten(-1, (2, len(LABELS), CHART_RANK)).unbind(2)
            position = torch.arange(present.shape[1], device=present.device)
            size = position - position[:, None]  # (first, last)
            chart = torch.einsum("bikr,bjkr->bijk", first, last) / CHART_RANK**0.5 + self.by_size[size] + RARE_LOGIT
            total = total + _log_likelihood(chart, labels.chart.where(size[..., None] >= 0, -1))
        if labels.attributes is not None:
            mentioned = mentions.masked_fill(~present[..., None], -torch.inf).logsumexp(1) + RARE_LOGIT
            total = total + _log_likelihood(mentioned, labels.attributes)
        return total

    def save(self, folder: Path, *, int8: bool = False) -> None:
        save_weights(self, folder / WEIGHTS, int8=int8)
        header = {"body": asdict(self.body.config), "attributes": self.attributes, "brackets": self.brackets}
        write_json(folder / HEADER, FORMAT_VERSION, header)

    @classmethod
    def load(cls, folder: Path) -> "Classifier | None":
        if not (folder / HEADER).exists():
            return None
        with reading("control classifier", folder), torch.random.fork_rng([]):
            header = read_json(folder / HEADER, FORMAT_VERSION)
            classifier = cls(NetworkConfig(**header.pop("body")), **header)
            load_weights(classifier, folder / WEIGHTS)
            return classifier


def _log_likelihood(logits: Tensor, truths: Tensor) -> Tensor:
    return (F.logsigmoid(logits * (2 * truths - 1)) * (truths >= 0)).flatten(1).sum(1)
