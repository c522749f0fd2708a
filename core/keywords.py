"""Make a text hold its keywords, in order, at the places that the model itself finds likeliest.

The network reads the keywords, but a small one does not always copy them. So each step's posterior is also conditioned
on the text containing them: softly while it is noisy, and on the single best placement at the last step.
"""

from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

IMPOSSIBLE = -1e4
LOG_GRID = 16  # log odds are rounded to this grid, so that sums are exact and tied placements stay tied


class Keywords(NamedTuple):
    sizes: list[int]  # words in each phrase; a phrase's words stay together
    ids: Tensor  # (K,) all the phrases' words
    room: Tensor  # (B, L, K) whether a position may take that word

    @classmethod
    def of(cls, phrases: list[list[int]], free: Tensor, held: Tensor) -> "Keywords":
        """`free` and `held` are (B, L). A word that the template pins can serve as a keyword."""
        ids = torch.tensor(list(chain.from_iterable(phrases)), device=held.device)
        return cls([len(phrase) for phrase in phrases], ids, free).within(free, held)

    def within(self, free: Tensor, held: Tensor) -> "Keywords":
        return self._replace(room=free[..., None] | (held[..., None] == self.ids))

    def condition(self, posterior: Tensor, *, final: bool) -> Tensor:
        """Raise each keyword's probability (B, L, V) to that of its being placed there, if it falls short."""
        own = posterior[..., self.ids].float()
        log_odds = (own.clamp(min=1e-30).log() * LOG_GRID).round() / LOG_GRID
        placed = placements(log_odds.where(self.room, IMPOSSIBLE), self.sizes, best_only=final)
        added = ((placed - own).clamp(min=0) / (1 - own).clamp(min=1e-6)).to(posterior.dtype)
        return (posterior * (1 - added.sum(-1, keepdim=True)).clamp(min=0)).index_add_(-1, self.ids, added)


def placements(log_odds: Tensor, sizes: list[int], *, best_only: bool) -> Tensor:
    """(B, L, K) the probability that each keyword stands at each position, by the forward-backward algorithm."""
    total = torch.amax if best_only else torch.logsumexp
    length = log_odds.shape[1]
    position = torch.arange(length, device=log_odds.device)
    # Per phrase: the log odds (B, L) of its starting at each position, and where (L, L) the next one may then start.
    starts = [
        phrase.unfold(1, size, 1).diagonal(dim1=2, dim2=3).sum(-1)[:, :length]
        for size, phrase in zip(
            sizes, F.pad(log_odds, (0, 0, 0, max(sizes)), value=IMPOSSIBLE).split(sizes, -1), strict=True
        )
    ]
    gaps = [torch.where(position >= position[:, None] + size, 0.0, IMPOSSIBLE) for size in sizes]
    before, after = [torch.zeros_like(starts[0])], [torch.zeros_like(starts[0])]
    for start, gap in zip(starts[:-1], gaps, strict=False):
        before.append(total((before[-1] + start)[:, :, None] + gap, 1))
    for start, gap in zip(starts[:0:-1], gaps[-2::-1], strict=False):
        after.insert(0, total((after[0] + start)[:, None] + gap, 2))
    scores = torch.stack(before) + torch.stack(starts) + torch.stack(after)  # (phrases, B, L)
    # Among tied placements argmax takes each phrase's leftmost, and those always fit together.
    shares = (scores.argmax(-1, keepdim=True) == position).float() if best_only else scores.softmax(-1)
    return torch.stack(
        [share.roll(offset, 1) for size, share in zip(sizes, shares, strict=True) for offset in range(size)], -1
    )
