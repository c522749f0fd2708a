"""A loaded model: requests in, samples or trajectories out."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from core.batching import Slot, draw_slots, pack
from core.blocklist import BLOCKED_WORDS
from core.checkpoint import Checkpoint
from core.classifier import Classifier
from core.decoder import decode, decoded_sample
from core.errors import InputError
from core.hardware import choose_device, fastest_dtype
from core.job import Job
from core.keywords import Keywords
from core.mbr import least_risky
from core.network import Conditions
from core.request import Request
from core.results import CANDIDATES, Candidates, Sample, Trajectory, top_candidates, write_sample
from core.sampler import FREE, Start, denoise
from core.styles import resolve_style
from core.tags import TAGS
from core.workers import cpu_workers

CPU_BATCH_WORDS, ACCELERATOR_BATCH_WORDS = 384, 8192
SORTING_WINDOW = 256  # samples sorted by length together: more would pad less, but delay the first text
MAX_TRACED_STEPS = 100_000  # samples times steps
Module = TypeVar("Module", bound=nn.Module)


def _frozen(module: Module, device: torch.device) -> Module:
    module = copy.deepcopy(module).requires_grad_(False).eval().to(device)
    for name, weight in module.named_parameters():
        if "_space." not in name:  # the noise spaces need fp32
            weight.data = weight.data.to(fastest_dtype(device))
    return module


class Model:
    """Holds no state between calls, so threads may share one."""

    def __init__(
        self, checkpoint: Checkpoint, classifier: Classifier | None = None, *, device: str | None = None
    ) -> None:
        self.device = choose_device(device)
        self.vocabulary, self.style_counts = checkpoint.vocabulary, checkpoint.styles
        self.styles, self.attributes = checkpoint.style_names, checkpoint.attributes
        self.config = checkpoint.network.config
        self.gammas = checkpoint.network.gammas().detach().cpu()  # (K, R)
        self.network = _frozen(checkpoint.network, self.device)
        self.classifier = classifier and _frozen(classifier, self.device)
        self._allowed = torch.tensor([word not in BLOCKED_WORDS for word in self.vocabulary.words], device=self.device)

    def generate(self, **settings: Any) -> list[Sample]:
        """`settings` are the fields of `core.Request`."""
        return list(self.stream(Request(**settings)))

    def stream(self, request: Request) -> Iterator[Sample]:
        """The same samples as `generate`, handed over as they are ready."""
        return (trajectory.sample for trajectory in self._run(Job.of(request, self), traced=False))

    def trace(self, request: Request) -> list[Trajectory]:
        """The same samples as `generate`, each with the likeliest tags and words at every step."""
        if request.n * request.steps > MAX_TRACED_STEPS:
            raise InputError(f"A trace holds at most {MAX_TRACED_STEPS:,} steps over all samples. Lower n or steps.")
        return list(self._run(Job.of(request, self), traced=True))

    def gamma(self, request: Request) -> list[float]:
        """The personality weights that a request comes to."""
        return resolve_style(request, self.styles, self.gammas)[0].tolist()

    def _run(self, job: Job, *, traced: bool) -> Iterator[Trajectory]:
        n, seed, candidates = job.request.n, job.request.seed, job.request.candidates
        window, run_batch = SORTING_WINDOW // candidates, partial(self._run_batch, job, traced)
        for first in range(0, n, window):
            numbers = range(first, min(first + window, n))
            slots = [slot for number in numbers for slot in draw_slots(seed, number, candidates, job.length_odds)]
            if self.device.type == "cpu":
                workers = cpu_workers()
                results = workers.pool.map(run_batch, pack(slots, CPU_BATCH_WORDS, workers.size))
            else:
                results = map(run_batch, pack(slots, ACCELERATOR_BATCH_WORDS, 1))
            done = {key: trajectory for result in results for key, trajectory in result.items()}
            for number in numbers:
                yield done[number, least_risky([done[number, index].sample.text for index in range(candidates)])]

    def _inputs(self, job: Job, slots: list[Slot]) -> tuple[Conditions, tuple[Start, Start], Keywords | None]:
        request, lengths = job.request, [slot.length for slot in slots]
        rows, width = len(lengths), max(lengths)
        present = torch.arange(width) < torch.tensor(lengths)[:, None]
        whole_document = torch.ones(rows, 2)
        inputs = (present, job.gamma.expand(rows, -1), torch.full((rows,), float(request.easy_first)), whole_document)
        conditions = Conditions(*(tensor.to(self.device) for tensor in inputs))
        if job.hints is not None:
            conditions = conditions._replace(hints=job.hints[:, :width].to(self.device).expand(rows, -1, -1))

        noise = np.zeros((rows, width, request.steps, len(TAGS) + self.config.noise_width), np.float32)
        for row, slot in enumerate(slots):
            slot.rng.standard_normal(dtype=np.float32, out=noise[row, : slot.length])
        noises = torch.from_numpy(noise).to(self.device).permute(2, 0, 1, 3).tensor_split([len(TAGS)], -1)
        tag_start, word_start = (
            Start(torch.tensor(held[:width], device=self.device).expand(rows, -1), stream_noise)
            for held, stream_noise in zip((job.held_tags, job.held_words), noises, strict=True)
        )

        keywords = None
        if job.keywords:
            keywords = Keywords.of(job.keywords, conditions.present & (word_start.held == FREE), word_start.held)
            conditions = conditions._replace(keywords=keywords.ids.expand(rows, -1))
        return conditions, (tag_start, word_start), keywords

    def _run_batch(self, job: Job, traced: bool, slots: list[Slot]) -> dict[tuple[int, int], Trajectory]:
        kept: list[list[Tensor]] = []
        with torch.inference_mode(not job.guides):
            steps = denoise(
                self.network, *self._inputs(job, slots), job.schedule, job.request, self._allowed, job.guides
            )
            for number, step in enumerate(steps, 1):
                if traced or number == job.request.steps:
                    kept.append([*top_candidates(step.tags, CANDIDATES), *step.likeliest_words])
        stacked = [torch.stack(part).cpu() for part in zip(*kept, strict=True)]  # (steps, B, L, CANDIDATES) each
        tag_odds, tag_ids, word_odds, word_ids = stacked
        trajectories = {}
        for row, (number, candidate, length, _) in enumerate(slots):
            tags, words = (
                Candidates(ids[:, row, :length].numpy(), odds[:, row, :length].float().numpy())
                for ids, odds in ((tag_ids, tag_odds), (word_ids, word_odds))
            )
            sample = write_sample(self.vocabulary, words, tags.ids[-1, :, 0].tolist(), job.constraints.pins)
            held = [tag >= 0 for tag in job.held_tags[:length]], [word != FREE for word in job.held_words[:length]]
            trajectories[number, candidate] = Trajectory(sample, sample, job.schedule, tags, words, *held)
        if job.decoded and self.network.adapter:
            memories = [self.network.adapter.memory(step.latents[row, : slot.length]) for row, slot in enumerate(slots)]
            for (key, each), text in zip(list(trajectories.items()), decode(memories), strict=True):
                trajectories[key] = replace(each, sample=decoded_sample(text, each.rounded))
        return trajectories
