"""From word-aligned latents to the states that BART's decoder reads.

Tags and words pair one to one, but BART has a state for each word piece. So a word's states are laid side by side in
a few slots, with zeros in the unused ones.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.config import MAX_LENGTH, PIECE_SLOTS, STATE_WIDTH, NetworkConfig

HIDDEN_WIDTH = 512
EMPTY_BELOW = 2.4  # real states have norms from 3 to 7


class Adapter(nn.Module):
    """Starts as a least-squares fit. For BART's own latents that undoes their projection, and nothing is trained."""

    ends: Tensor  # (2, state width) the mean states of BART's start and end tokens

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.trained = config.latent != "bart"
        self.register_buffer("ends", torch.zeros(2, STATE_WIDTH))
        self.linear = nn.Linear(config.noise_width, PIECE_SLOTS * STATE_WIDTH).requires_grad_(self.trained)
        if self.trained:  # BART's states also say where a word stands, and among which others
            self.window = nn.Linear(3 * config.noise_width, HIDDEN_WIDTH)
            self.positions = nn.Parameter(0.3 * torch.randn(MAX_LENGTH, HIDDEN_WIDTH))
            self.correction = nn.Linear(HIDDEN_WIDTH, PIECE_SLOTS * STATE_WIDTH, bias=False)
            nn.init.zeros_(self.correction.weight)

    def forward(self, latents: Tensor) -> Tensor:
        """(..., L, slots * state width) from (..., L, d)."""
        if not self.trained:
            return self.linear(latents)
        windows = F.pad(latents, (0, 0, 1, 1)).unfold(-2, 3, 1).flatten(-2)
        hidden = F.gelu(self.window(windows) + self.positions[: latents.shape[-2]])
        return self.linear(latents) + self.correction(hidden) / HIDDEN_WIDTH**0.5

    def memory(self, latents: Tensor) -> Tensor:
        """(pieces + 2, state width) from one text's latents (L, d)."""
        slots = self(latents.to(self.linear.weight)).float().unflatten(-1, (PIECE_SLOTS, STATE_WIDTH))
        filled = slots.norm(dim=-1) > EMPTY_BELOW
        filled[:, 0] = True
        return torch.cat([self.ends[:1], slots[filled], self.ends[1:]])
