"""Score the network's predictions for a noised batch against the clean words and tags."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.hardware import send
from core.network import Conditions, Network, Stream
from train.noising import draw_clocks, draw_easy_first, draw_hints, noised, noised_words
from train.windows import Batch

NULL_STYLE_SHARE = 0.1
RESIDUAL_WEIGHT = 4.0  # brings a latent's mean squared error to the size of a word's cross-entropy


def _belief(logits: Tensor, embeddings: Tensor) -> Tensor:
    return logits.softmax(-1) @ embeddings


def _summed_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return F.cross_entropy(logits, targets, ignore_index=-1, reduction="sum")


def _squared_error(predicted: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """Summed over the `known` positions, and averaged over dimensions."""
    return ((predicted - truth).square().mean(-1) * known).sum()


class DenoisingLoss(nn.Module):
    """A module, so that accelerate can wrap the whole computation for several processes."""

    def __init__(self, network: Network, *, compiled: bool = False, focused: bool = False) -> None:
        super().__init__()
        self.network, self.focused = network, focused
        self.belief, self.cross_entropy = _belief, _summed_cross_entropy
        if compiled:  # the blocks share one graph, so this takes a fraction of the time of compiling the whole
            for block in network.blocks:
                block.compile(dynamic=True)
            self.belief = torch.compile(_belief, dynamic=True)
            self.cross_entropy = torch.compile(_summed_cross_entropy, dynamic=True)

    def forward(self, batch: Batch, generator: torch.Generator, *, self_condition: bool) -> Tensor:
        """Per position: (tags, words)."""
        network, config, device = self.network, self.network.config, batch.words.device
        tag_space, word_space, embeddings = network.tag_space, network.word_space, network.embeddings
        rows, length = batch.words.shape
        easy_first, known = draw_easy_first(generator), batch.words >= 0
        styled = send(torch.rand(rows, 1, generator=generator) > NULL_STYLE_SHARE, device) | (config.styles == 1)
        gamma = network.gammas()[batch.styles] * (styled if batch.grades is None else styled * batch.grades[:, None])
        flags = gamma.new_full((rows,), easy_first), batch.edges
        hints = draw_hints(config, batch, generator)
        prepared = network.prepare(Conditions(torch.ones_like(known), gamma, *flags, batch.keywords, hints))

        clocks = draw_clocks(rows, length, generator, config.architecture, focused=self.focused and self.training)
        tag_clock, word_clock = (send(clock, device) for clock in clocks)
        word_clock = word_clock.where(known, 1.0)  # no unknown token: such a position stays noise
        s0 = tag_space.codes()[batch.tags]
        s = noised(tag_space, s0, tag_clock, generator)
        x0, x = noised_words(word_space, batch, word_clock, easy_first, generator)
        tag_evidence = tag_space.logits(s, tag_clock, tag_space.keys())  # (B, L, tags)
        word_evidence = word_space.logits(x, word_clock, word_space.keys(easy_first)).flatten(0, 1)  # (B * L, V)

        def predict(tags: Stream, words: Stream) -> tuple[Tensor, Tensor, Tensor]:
            context = network(tags, words, *prepared)
            word_logits = word_evidence.addmm(context.words.flatten(0, 1), network.output_table().T)
            return tag_evidence + context.tags, word_logits, context.residual

        def mean(word_logits: Tensor, table: Tensor) -> Tensor:
            return self.belief(word_logits, table).view(rows, length, -1)

        tag_belief, word_belief = tag_evidence.softmax(-1), mean(word_evidence, embeddings)
        tags = Stream(s, tag_clock, tag_belief, torch.zeros_like(tag_belief))
        words = Stream(x, word_clock, word_belief, torch.zeros_like(word_belief))
        if self_condition:
            with torch.no_grad():
                tag_logits, word_logits, _ = predict(tags, words)
                tags = tags._replace(previous=tag_logits.softmax(-1))
                words = words._replace(previous=mean(word_logits, embeddings))
        tag_logits, word_logits, residual = predict(tags, words)

        def latent_error(word_logits: Tensor) -> Tensor:
            predicted = word_space.denoised(mean(word_logits, word_space.codes(easy_first)), residual, x, word_clock)
            return _squared_error(predicted, x0, known)

        if config.loss == "mse":
            tag_loss = _squared_error(_belief(tag_logits, tag_space.codes()), s0, torch.ones_like(known))
            word_loss = latent_error(word_logits)
            if word_space.learned:  # Diffusion-LM's rounding term, without which the vectors would fall together
                closeness = (x0 @ word_space.codes(easy_first).T).flatten(0, 1) / config.noise_width**0.5
                word_loss = word_loss + self.cross_entropy(closeness, batch.words.flatten())
        else:
            tag_loss = _summed_cross_entropy(tag_logits.flatten(0, 1), batch.tags.flatten())
            word_loss = self.cross_entropy(word_logits, batch.words.flatten())
            if word_space.contextual:
                word_loss = word_loss + RESIDUAL_WEIGHT * latent_error(word_logits.detach())
        if network.adapter and batch.memory is not None:
            latents = word_space.codes()[batch.words].detach() if batch.latents is None else batch.latents
            error = _squared_error(network.adapter(latents), batch.memory, known)
            word_loss = word_loss + error / batch.memory.square().mean()
        return torch.stack([tag_loss, word_loss]) / (rows * length)
