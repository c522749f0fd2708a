"""Corrections to the word logits, for the two faults that a small model's text shows most.

A low temperature sharpens what the context adds to a word's prior, which favours rare names that only loosely fit. And
positions that settle at the same time cannot see each other's choice, so they often choose the same word.
"""

import torch
from torch import Tensor

RARE_BELOW = -8.0  # log prior: one word in 3,000
CONTENT_BELOW = -5.5  # commoner words and marks recur in any text
# Any word pays the first for following itself, and the second at one word's remove ("to go to"). A content word pays
# the first over its distance: real texts come back to their subject, but seldom say "dinner for dinner".
STUTTER_NATS, NEAR_STUTTER_NATS = 12.0, 2.0


class Penalties:
    def __init__(self, log_prior: Tensor, held: Tensor, rarity: float) -> None:
        """`held` (B, L) marks the pinned positions."""
        self.rarity = rarity * (RARE_BELOW - log_prior).clamp(min=0)  # (V,)
        self.is_content = log_prior < CONTENT_BELOW
        position = torch.arange(held.shape[1], device=held.device)
        gap = position[:, None] - position  # (L, L) a position minus the one that it looks at
        # Of two free positions only the later gives way, or both would drop the word.
        adjacent = (gap == 1) | ((gap == -1) & held[:, None])
        self.common_nats = STUTTER_NATS * adjacent + NEAR_STUTTER_NATS * (gap == 2)  # (B, L, L)
        self.content_nats = STUTTER_NATS * (adjacent | (gap > 0)) / gap.clamp(min=1)

    def apply(self, logits: Tensor, previous: tuple[Tensor, Tensor] | None) -> None:
        """Lower `logits` (B, L, V) in place, given the previous step's likeliest probabilities and ids."""
        logits.sub_(self.rarity[: logits.shape[-1]].to(logits.dtype))
        if previous is not None:
            odds, ids = (part[..., :1].mT for part in previous)  # (B, 1, L) each
            nats = self.content_nats.where(self.is_content[ids], self.common_nats)
            # Summed over the positions that share a word, so that writing it needs no atomic, unordered additions.
            nats = (nats * odds.float()) @ (ids.mT == ids).float()
            rows, positions = (torch.arange(size, device=ids.device) for size in nats.shape[:2])
            # Not scatter_, which on a CPU copies all of a bf16 tensor to fp32 and back.
            logits[rows[:, None, None], positions[:, None], ids] -= nats.to(logits.dtype)
