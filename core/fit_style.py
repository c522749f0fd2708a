"""Fit a γ to a few sentences, with the model frozen: python -m core.fit_style FILE --out STYLE.json"""

import argparse
import copy
import hashlib
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from core import text
from core.checkpoint import Style
from core.config import MAX_LENGTH
from core.errors import InputError, exit_on_bad_input, shown
from core.hardware import keep_freed_memory
from core.job import held_id
from core.loading import load
from core.model import Model
from core.network import Conditions
from core.options import add_model_options
from core.own_style import FEWEST_SENTENCES, MAX_CHARACTERS, MOST_SENTENCES, OwnStyle, style_name
from core.tags import TAGS
from core.walk import FREE, UNKNOWN, Start, Walk

STEPS, BATCH_WORDS, LEARNING_RATE = 20, 240, 0.4
CLOCKS = (0.9, 0.6, 0.75, 0.5)  # style matters most while little of the text shows
HELD_OUT_SHARE = 0.2
LEAST_COVERAGE = 0.5


def read_sentences(lines: str | Sequence[str]) -> list[list[text.Piece]]:
    """One a line, without repeats. A line that is too long for the model is split at its sentences' ends."""
    typed = lines if isinstance(lines, str) else "\n".join(" ".join(line.split()) for line in lines)
    if len(typed) > MAX_CHARACTERS:
        raise InputError(f"That is over {MAX_CHARACTERS:,} characters. Give at most {MOST_SENTENCES} sentences.")
    found: dict[tuple[str, ...], list[text.Piece]] = {}
    for number, line in enumerate(typed.splitlines(), 1):
        pieces = text.split(line)
        ends = [
            end for end, piece in enumerate(pieces, 1) if piece.word in text.SENTENCE_ENDS and len(pieces) > MAX_LENGTH
        ]
        for start, end in zip([0, *ends], [*ends, len(pieces)], strict=True):
            if end - start > MAX_LENGTH:
                raise InputError(f"Line {number} has a sentence of over {MAX_LENGTH} words: {shown(line)}. Split it.")
            if any(piece.word[0].isalnum() for piece in pieces[start:end]):
                found.setdefault(tuple(piece.word for piece in pieces[start:end]), pieces[start:end])
    if not FEWEST_SENTENCES <= len(found) <= MOST_SENTENCES:
        raise InputError(
            f"Give {FEWEST_SENTENCES} to {MOST_SENTENCES} different sentences, one a line, not {len(found)}."
        )
    return list(found.values())


def fingerprint(model: Model) -> str:
    """Any training changes it, and packing does not."""
    return hashlib.sha256(repr(model.network.style_table.bfloat16().tolist()).encode()).hexdigest()[:16]


class _Sentences:
    """A batch, with the tags that the model reads off it."""

    def __init__(self, model: Model, ids: Sequence[list[int]]) -> None:
        self.model = model
        self.words = pad_sequence([torch.tensor(own) for own in ids], True, UNKNOWN).to(model.device)
        self.present = (torch.arange(self.words.shape[1]) < torch.tensor([len(own) for own in ids])[:, None]).to(
            model.device
        )
        hidden = torch.full_like(self.words, UNKNOWN)
        self.tags = self._logits(model.gammas.mean(0), ((hidden, None), (self.words, None)), 1.0, 0)[0].argmax(-1)

    def word_losses(self, gamma: Tensor, clock: float, seed: int) -> Tensor:
        """(B,) nats, summed over each sentence's known words."""
        open_tags = torch.full_like(self.tags, FREE if self.model.config.has_syntax else UNKNOWN)
        starts = (open_tags, self.tags), (self.words.clamp(max=FREE), self.words.clamp(min=0))
        logits = self._logits(gamma, starts, clock, seed)[1].float().flatten(0, 1)
        return (
            F.cross_entropy(logits, self.words.flatten(), ignore_index=UNKNOWN, reduction="none")
            .view_as(self.words)
            .sum(1)
        )

    def _logits(
        self, gamma: Tensor, starts: Sequence[tuple[Tensor, Tensor | None]], clock: float, seed: int
    ) -> tuple[Tensor, Tensor]:
        """`starts` has each stream's held ids and its source."""
        model, network, generator = self.model, self.model.network, torch.Generator().manual_seed(seed)
        tag_start, word_start = (
            Start(held, torch.randn(1, *held.shape, width, generator=generator).to(model.device), source)
            for width, (held, source) in zip((len(TAGS), model.config.noise_width), starts, strict=True)
        )
        tags, tag_logits = Walk.of_tags(network, tag_start, clock, self.present).observe()
        walk = Walk(network.word_space, network.embeddings, word_start, clock, self.present, 0.0, model.allowed_words)
        words, word_logits = walk.observe()
        ones = torch.ones(len(self.words), 2, device=model.device)
        conditions = Conditions(self.present, gamma.to(model.device).expand(len(ones), -1), 0 * ones[:, 0], ones)
        context = network(tags, words, *network.prepare(conditions))
        return tag_logits + context.tags, word_logits + context.words @ network.output_table().T


def _batches(model: Model, ids: list[list[int]]) -> list[_Sentences]:
    """Of similar lengths."""
    ids = sorted(ids, key=len)
    numbers = np.cumsum([len(own) for own in ids]) // BATCH_WORDS
    return [
        _Sentences(model, [ids[place] for place in np.flatnonzero(numbers == number)]) for number in np.unique(numbers)
    ]


def _fitted(model: Model, batches: list[_Sentences]) -> Tensor:
    """A softmax, as every learned style is. It starts from their mean.

    A graded model's has one more share, for no style: few people's sentences are as plain as its own styles.
    """
    start = model.gammas.mean(0)
    logits = F.pad(start, (0, int(model.config.graded)), value=1).log().requires_grad_()
    optimiser = torch.optim.Adam([logits], betas=(0.7, 0.95))
    order = random.Random(0).sample(batches, len(batches))
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / STEPS)
        optimiser.zero_grad()
        gamma = logits.softmax(0)[: len(start)]
        order[step % len(order)].word_losses(gamma, CLOCKS[step % len(CLOCKS)], step).sum().backward()
        optimiser.step()
    return logits.detach().softmax(0)[: len(start)]


@torch.enable_grad()
def fit_style(model: Model, sentences: str | Sequence[str], name: str = "mine") -> OwnStyle:
    """`sentences` is a list, or a text with one a line."""
    if model.config.styles == 1 or model.config.architecture == "cascade":
        raise InputError("Fitting a style needs a model that has several styles and can tag a sentence. Use reviews.")
    name, pieces = _unused(model, name), read_sentences(sentences)
    ids = [[held_id(piece.word, model.vocabulary) for piece in own] for own in pieces]
    known = [
        word >= 0
        for own, typed in zip(ids, pieces, strict=True)
        for word, piece in zip(own, typed, strict=True)
        if piece.word[0].isalnum()
    ]
    if (coverage := float(np.mean(known))) < LEAST_COVERAGE:
        raise InputError(f"The model knows only {coverage:.0%} of these words. Give English text nearer to its corpus.")
    shuffled, cut = random.Random(0).sample(ids, len(ids)), round(HELD_OUT_SHARE * len(ids))
    held_out, training = _batches(model, shuffled[:cut]), _batches(model, shuffled[cut:])
    gamma = _fitted(model, training)

    def gains(batch: _Sentences) -> Tensor:
        """The same noise under both styles."""
        null, own = (
            sum(batch.word_losses(each, clock, seed) for seed, clock in enumerate(CLOCKS[:2], STEPS))
            for each in (0 * gamma, gamma)
        )
        return (null - own) / 2 / (batch.words >= 0).sum(1).clamp(min=1)

    gain = torch.cat([gains(batch) for batch in held_out])
    tags = torch.cat([batch.tags[batch.present] for batch in held_out + training]).bincount(minlength=len(TAGS))
    lengths = np.bincount([len(own) - 1 for own in ids], minlength=MAX_LENGTH)
    written = [text.join(*zip(*own, strict=True)) for own in pieces]
    measures = coverage, gain.mean().item(), gain.std().item() / len(gain) ** 0.5
    plain = (gamma / gamma.sum()).tolist()  # it is written as plainly as the model's own styles
    return OwnStyle(Style(name, lengths.tolist(), tags.tolist()), plain, fingerprint(model), written, *measures)


def suited(model: Model, style: OwnStyle) -> OwnStyle:
    """The style itself, or fitted again if it was made for other weights."""
    _unused(model, style.name)
    is_current = style.fingerprint == fingerprint(model) and len(style.gamma) == model.gammas.shape[1]
    return style if is_current else fit_style(model, style.sentences, style.name)


def with_style(model: Model, style: OwnStyle) -> Model:
    """A model that also has this style, as its default. It shares the original's weights."""
    style, extended = suited(model, style), copy.copy(model)
    extended.styles, extended.style_counts = [style.name, *model.styles], [style.counts, *model.style_counts]
    extended.gammas = torch.cat([torch.tensor([style.gamma], dtype=torch.float32), model.gammas])
    return extended


def _unused(model: Model, typed: str) -> str:
    if (name := style_name(typed)) in model.styles:
        raise InputError(f"The model already has a style named {name}. Choose another name.")
    return name


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m core.fit_style", description="Fit a style to your sentences.")
    parser.add_argument(
        "file", type=Path, help=f"UTF-8 text: {FEWEST_SENTENCES} to {MOST_SENTENCES} sentences, one a line."
    )
    parser.add_argument("--out", required=True, type=Path, help="A new JSON file. It will hold the sentences too.")
    parser.add_argument("--name", default="mine", help="(%(default)s)")
    add_model_options(parser)
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        if options.out.exists():
            raise InputError(f"{options.out} already exists. Choose another --out, or delete it first.")
        try:
            with options.file.open(encoding="utf-8-sig") as file:
                sentences = file.read(MAX_CHARACTERS + 1)
        except UnicodeDecodeError:
            raise InputError(f"{options.file} is not UTF-8 text. Save it as UTF-8.") from None
        style = fit_style(load(options.model, device=options.device), sentences, options.name)
        style.save(options.out)
    print(f"{style.report()}\nTry: python -m core --model {options.model} --style-file {options.out}")


if __name__ == "__main__":
    keep_freed_memory()
    main()
