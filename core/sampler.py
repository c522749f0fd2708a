"""The reverse process. One loop serves every feature: a constraint is a position whose clock is held."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from core.blocks import Probe
from core.dynamics import hurried_variety, move_at, rarity_penalty, spread_guidance
from core.keywords import Keywords
from core.network import Conditions, Network, Prediction, Stream
from core.penalties import Penalties
from core.plugins import Guide
from core.request import Request
from core.results import CANDIDATES, top_candidates
from core.schedule import Schedule
from core.walk import Start, Walk


class Step(NamedTuple):
    tags: Tensor  # (B, L, tags) posterior
    likeliest_words: tuple[Tensor, Tensor]  # (B, L, CANDIDATES) probabilities and ids
    latents: Tensor  # (B, L, d) the predicted clean word vectors


def _with_plain_half(conditions: Conditions, styles: int) -> Conditions | None:
    """Guidance pushes away from the same batch without its style and its hints. None if it has neither to lose."""
    if styles == 1 and conditions.hints is None:
        return None
    hints = conditions.hints if conditions.hints is None else 0 * conditions.hints
    plain = conditions._replace(gamma=conditions.gamma * (styles == 1), hints=hints)
    return Conditions._make(
        None if a is None or b is None else torch.cat([a, b]) for a, b in zip(conditions, plain, strict=True)
    )


@torch.no_grad()
def denoise(
    network: Network, forward: Callable[..., Prediction], conditions: Conditions, starts: tuple[Start, Start],
    keywords: Keywords | None, schedule: Schedule, request: Request, allowed_words: Tensor, guides: Sequence[Guide],
    probe: Probe | None = None,
) -> Iterator[Step]:  # fmt: skip
    """`forward` runs the network. The last step's likeliest tags and words are the result."""
    embeddings, space, present = network.embeddings, network.word_space, conditions.present
    output_table, variety = network.output_table(), hurried_variety(request.variety, schedule.haste)
    tag_clock, word_clock = schedule.entering(0)
    tags = Walk.of_tags(network, starts[0], tag_clock, present)
    words = Walk(space, embeddings, starts[1], word_clock, present, request.easy_first, allowed_words)
    guidance = network.config.guidance if request.guidance is None else request.guidance
    doubled = _with_plain_half(conditions, network.config.styles) if guidance != 1 else None
    unguided, guided = network.prepare(conditions, probe), doubled and network.prepare(doubled, probe)
    penalties, guided_above, likeliest = None, 0.0, None  # the papers' solvers
    if request.solver == "cooled":
        penalties = Penalties(space.log_prior, starts[1].held >= 0, rarity_penalty(variety))
        guided_above = network.config.guided_above * schedule.start
        guidance = spread_guidance(guidance, network.config.guided_above)

    for step in range(schedule.steps):
        before, after = schedule.entering(step), schedule.entering(step + 1)
        tag_move, word_move = (move_at(clock / schedule.start, variety, request.solver) for clock in before)
        tags.hold_what_is_due(step)
        if words.hold_what_is_due(step) and keywords:
            keywords = keywords.within(words.free & present, words.held)
        (tag_input, tag_logits), (word_input, word_logits) = tags.observe(), words.observe()
        if guided and before[1] > guided_above:
            inputs = (Stream(*(torch.cat([part, part]) for part in stream)) for stream in (tag_input, word_input))
            halves = (output.float().chunk(2) for output in forward(*inputs, *guided))
            context = Prediction._make(plain.lerp(own, guidance) for own, plain in halves)
        else:
            context = forward(tag_input, word_input, *unguided)
        word_query = (context.words / word_move.temperature).to(embeddings.dtype)
        word_logits.flatten(0, 1).addmm_(word_query.flatten(0, 1), output_table[: words.size].T)
        if penalties:
            penalties.apply(word_logits, likeliest)
            if network.corrections:
                network.corrections.add_to(word_logits, conditions.gamma[0], likeliest, present)
        tag_posterior = (tag_logits + context.tags / tag_move.temperature).softmax(-1)
        word_posterior = word_logits.softmax(-1)
        if keywords:
            word_posterior = keywords.condition(word_posterior, final=after[1] == 0)
        likeliest = top_candidates(word_posterior, CANDIDATES)
        s0, x0 = tags.predict(tag_posterior), words.predict(word_posterior, context.residual)
        if after[1] == 0 and network.adapter:  # the decoder knows nothing of easy-first gains
            x0 = x0 - word_posterior.float() @ (words.codes - space.codes())[: words.size]
        yield Step(tag_posterior, likeliest, x0)
        if after[0] < before[0]:
            tags.advance(tag_posterior, s0, step, after[0], tag_move)
        if 0 < after[1] < before[1]:
            words.advance(word_posterior, x0, step, after[1], word_move)
            if guides:
                words.follow(guides, request.fluency)
