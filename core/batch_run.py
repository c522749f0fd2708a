"""One batch of a job, from its noise to its trajectories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from core.batching import Slot
from core.blocks import Probe
from core.decoder import decode, decoded_sample
from core.job import Job, held_id
from core.keywords import Keywords
from core.network import Conditions
from core.results import CANDIDATES, Attention, Candidates, Edit, Origin, Trajectory, top_candidates, write_sample
from core.sampler import denoise
from core.tags import TAG_IDS, TAGS
from core.text import Piece
from core.walk import FREE, Start

if TYPE_CHECKING:
    from core.model import Model


@dataclass
class BatchRun:
    model: "Model"
    job: Job
    slots: list[Slot]
    edits: Mapping[int, Sequence[Edit]] = field(default_factory=dict)  # by row
    probed_row: int | None = None
    _attention: list[tuple[Tensor, Tensor]] = field(default_factory=list)

    def trajectories(self, *, traced: bool) -> list[Trajectory]:
        """Untraced ones hold the last step alone."""
        model, job = self.model, self.job
        probe = None if self.probed_row is None else Probe([], [])
        kept: list[list[Tensor]] = []
        with torch.inference_mode(not job.guides):
            conditions, starts, keywords = self._inputs()
            steps = denoise(
                model.network,
                model.network if probe else model.forward,  # a replay could not fill the probe
                conditions,
                starts,
                keywords,
                job.schedule,
                job.request,
                model.allowed_words,
                job.guides,
                probe,
            )
            for number, step in enumerate(steps, 1):
                if traced or number == job.schedule.steps:
                    kept.append([*top_candidates(step.tags, CANDIDATES), *step.likeliest_words])
                if probe and self.probed_row is not None:
                    self._attention.append(self._summary(probe, self.probed_row))
        stacked = [torch.stack(part).cpu() for part in zip(*kept, strict=True)]  # (steps, B, L, CANDIDATES) each
        found = [
            self._trajectory(row, [part[:, row, : slot.length] for part in stacked])
            for row, slot in enumerate(self.slots)
        ]
        if not (job.decoded and model.network.adapter) or self.edits:  # a replay needs no decoder
            return found
        texts = decode(
            [
                model.network.adapter.memory(own[: slot.length])
                for own, slot in zip(step.latents, self.slots, strict=True)
            ]
        )
        return [
            replace(each, sample=decoded_sample(text, each.rounded)) for each, text in zip(found, texts, strict=True)
        ]

    def attention(self) -> Attention:
        """Of the probed row, after `trajectories`."""
        return Attention(*(np.array([step[part].numpy() for step in self._attention]) for part in range(2)))

    def _inputs(self) -> tuple[Conditions, tuple[Start, Start], Keywords | None]:
        job, device, lengths = self.job, self.model.device, [slot.length for slot in self.slots]
        rows, width = len(lengths), max(lengths)
        present = torch.arange(width) < torch.tensor(lengths)[:, None]
        easy_first, whole_document = torch.full((rows,), float(job.request.easy_first)), torch.ones(rows, 2)
        conditions = Conditions(
            *(part.to(device) for part in (present, job.gamma.expand(rows, -1), easy_first, whole_document))
        )
        if job.hints is not None:
            conditions = conditions._replace(hints=job.hints[:, :width].to(device).expand(rows, -1, -1))

        noise = np.zeros((rows, width, job.schedule.steps, len(TAGS) + self.model.config.noise_width), np.float32)
        for row, slot in enumerate(self.slots):
            slot.rng.standard_normal(dtype=np.float32, out=noise[row, : slot.length])
        noises = torch.from_numpy(noise).to(device).permute(2, 0, 1, 3).tensor_split([len(TAGS)], -1)
        sources = torch.tensor(job.sources, device=device) if job.sources else (None, None)
        tag_start, word_start = (
            Start(torch.tensor(held[:width], device=device).expand(rows, -1), own, source, later)
            for held, own, source, later in zip(
                (job.held_tags, job.held_words), noises, sources, self._later_holds(), strict=True
            )
        )

        word_start, keywords = word_start._replace(size=job.shortlist), None
        if job.keywords:
            keywords = Keywords.of(job.keywords, conditions.present & (word_start.held == FREE), word_start.held)
            conditions = conditions._replace(keywords=keywords.ids.expand(rows, -1))
        return conditions, (tag_start, word_start), keywords

    def _later_holds(self) -> tuple[list[tuple[int, int, int, int]], ...]:
        tags, words = [], []
        for row, edits in self.edits.items():
            for step, position, word, tag in edits:
                if tag:
                    tags.append((step, row, position, TAG_IDS[tag]))
                if word:
                    words.append((step, row, position, held_id(Piece(word, False).word, self.model.vocabulary)))
        return tags, words

    def _trajectory(self, row: int, own: list[Tensor]) -> Trajectory:
        job, edits, (number, candidate, length, _) = self.job, tuple(self.edits.get(row, ())), self.slots[row]
        tags, words = (Candidates(ids.numpy(), odds.float().numpy()) for odds, ids in (own[:2], own[2:]))
        pins = list(job.constraints.pins) or [None] * length
        for edit in edits:
            pins[edit.position] = Piece(edit.word, False) if edit.word else pins[edit.position]
        sample = write_sample(self.model.vocabulary, words, tags.ids[-1, :, 0].tolist(), pins)
        held = [tag >= 0 for tag in job.held_tags[:length]], [word != FREE for word in job.held_words[:length]]
        return Trajectory(
            sample, sample, job.schedule, tags, words, *held, Origin(job.request, number, candidate, edits)
        )

    def _summary(self, probe: Probe, row: int) -> tuple[Tensor, Tensor]:
        """Empties the probe."""
        streams, width = len(self.model.network.widths), max(slot.length for slot in self.slots)
        places = (width * torch.arange(streams)[:, None] + torch.arange(self.slots[row].length)).flatten()
        between = torch.stack([each[row] for each in probe.attention]).float().mean((0, 1)).cpu()[places][:, places]
        styled = between[:, :0]
        if probe.personalities:
            by_block = torch.stack([each[row] for each in probe.personalities]).unflatten(0, (-1, streams))
            styled = by_block.float().mean(0).flatten(0, 1).cpu()[places]
        for collected in probe:
            collected.clear()
        return between, styled
