"""What calibration found that the sampler writes too often or too seldom: words, pairs of them, and last words."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

PAIRED_WORDS = 512  # the commonest; two thirds of a text's pairs are among them


class Corrections(nn.Module):
    """In nats, added to the word logits."""

    words: Tensor  # (1 + R, V) a line in γ, so that mixed and fitted styles get their share
    pairs: Tensor  # (P, P) for a word (row) and the one after it
    endings: Tensor  # (1 + R, P) like `words`, for a text's last position

    def __init__(self, personalities: int, vocabulary_size: int) -> None:
        super().__init__()
        self.words = nn.Parameter(torch.zeros(1 + personalities, vocabulary_size), requires_grad=False)
        self.pairs = nn.Parameter(torch.zeros((min(PAIRED_WORDS, vocabulary_size),) * 2), requires_grad=False)
        self.endings = nn.Parameter(torch.zeros(1 + personalities, len(self.pairs)), requires_grad=False)

    def add_to(self, logits: Tensor, gamma: Tensor, previous: tuple[Tensor, Tensor] | None, present: Tensor) -> None:
        """Change `logits` (B, L, V) in place. A position's neighbours are the previous step's likeliest words."""
        size, paired = logits.shape[-1], len(self.pairs)
        line, rows = F.pad(gamma, (1, 0), value=1).to(logits.dtype), torch.arange(len(logits), device=logits.device)
        logits.add_(line @ self.words[:, :size])
        logits[rows, present.sum(1) - 1, :paired] += line @ self.endings[:, :size]
        if previous is not None:
            odds, ids = (part[..., 0] for part in previous)  # (B, L) each
            weights, ids = (odds * present * (ids < paired))[..., None].to(logits.dtype), ids.clamp(max=paired - 1)
            logits[:, 1:, :paired].addcmul_(self.pairs[ids[:, :-1], :size], weights[:, :-1])
            logits[:, :-1, :paired].addcmul_(self.pairs.T[ids[:, 1:], :size], weights[:, 1:])
