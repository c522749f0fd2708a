"""A loaded model: requests in, samples or trajectories out."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core.batching import Slot, draw_slots, pack
from core.blocklist import BLOCKED_WORDS
from core.checkpoint import Checkpoint
from core.config import MAX_LENGTH
from core.constraints import Constraints
from core.errors import InputError, shown
from core.hardware import choose_device, fastest_dtype
from core.keywords import Keywords
from core.mbr import least_risky
from core.network import Conditions
from core.request import Request
from core.results import CANDIDATES, Candidates, Sample, Trajectory, top_candidates, write_sample
from core.sampler import FREE, UNKNOWN, Start, denoise
from core.schedule import Schedule, phase_times
from core.styles import resolve_style
from core.tags import TAGS
from core.text import Piece, may_follow
from core.workers import cpu_workers

CPU_BATCH_WORDS, ACCELERATOR_BATCH_WORDS = 384, 8192
SORTING_WINDOW = 256  # samples sorted by length together: more would pad less, but delay the first text
MAX_TRACED_STEPS = 100_000  # samples times steps


@dataclass(frozen=True)
class _Job:
    """A request, checked against a model."""

    request: Request
    schedule: Schedule
    constraints: Constraints
    keywords: list[list[int]]  # each phrase's word ids
    gamma: Tensor  # (R,)
    length_odds: NDArray  # (MAX_LENGTH,)
    traced: bool


class Model:
    """Holds no state between calls, so threads may share one."""

    def __init__(self, checkpoint: Checkpoint, *, device: str | None = None) -> None:
        self.device = choose_device(device)
        self.vocabulary, self.style_counts = checkpoint.vocabulary, checkpoint.styles
        self.styles = [style.name for style in checkpoint.styles]
        self.architecture = checkpoint.network.config.architecture
        self.gammas = checkpoint.network.gammas().detach().cpu()  # (K, R)
        self.network = copy.deepcopy(checkpoint.network).requires_grad_(False).to(self.device)
        for weight in self.network.parameters():  # not the buffers: the noise spaces need fp32
            weight.data = weight.data.to(fastest_dtype(self.device))
        self._allowed = torch.tensor([word not in BLOCKED_WORDS for word in self.vocabulary.words], device=self.device)

    def generate(self, **settings: Any) -> list[Sample]:
        """`settings` are the fields of `core.Request`."""
        return list(self.stream(Request(**settings)))

    def stream(self, request: Request) -> Iterator[Sample]:
        """The same samples as `generate`, handed over as they are ready."""
        return (trajectory.sample for trajectory in self._run(self._job(request, traced=False)))

    def trace(self, request: Request) -> list[Trajectory]:
        """The same samples as `generate`, each with the likeliest tags and words at every step."""
        if request.n * request.steps > MAX_TRACED_STEPS:
            raise InputError(f"A trace holds at most {MAX_TRACED_STEPS:,} steps over all samples. Lower n or steps.")
        return list(self._run(self._job(request, traced=True)))

    def gamma(self, request: Request) -> list[float]:
        """The personality weights that a request comes to."""
        return resolve_style(request, self.styles, self.gammas)[0].tolist()

    def _job(self, request: Request, *, traced: bool) -> _Job:
        schedule = Schedule.of(request.steps, *phase_times(self.architecture, request.t1, request.t2))
        constraints = Constraints.of(request)
        if constraints.tags and not self.network.config.has_syntax:
            raise InputError("This model has no syntax stream to hold to a POS pattern. Leave the pattern out.")
        gamma, shares = resolve_style(request, self.styles, self.gammas)
        counts = np.array([style.length_counts for style in self.style_counts])
        odds = shares.numpy() @ (counts / counts.sum(1, keepdims=True))
        if constraints.lengths:
            lengths = np.arange(1, MAX_LENGTH + 1)
            # The floor gives a chance to lengths that the corpus never had.
            odds = (odds + 1e-4) * (constraints.lengths[0] <= lengths) * (lengths <= constraints.lengths[1])
        keywords = [self._keyword_ids(phrase) for phrase in constraints.keywords]
        return _Job(request, schedule, constraints, keywords, gamma, odds / odds.sum(), traced)

    def _run(self, job: _Job) -> Iterator[Trajectory]:
        n, seed, candidates = job.request.n, job.request.seed, job.request.candidates
        window = SORTING_WINDOW // candidates
        for first in range(0, n, window):
            numbers = range(first, min(first + window, n))
            slots = [slot for number in numbers for slot in draw_slots(seed, number, candidates, job.length_odds)]
            if self.device.type == "cpu":
                workers = cpu_workers()
                batches = pack(slots, CPU_BATCH_WORDS, workers.size)
                results = workers.pool.map(partial(self._run_batch, job), batches)
            else:
                results = map(partial(self._run_batch, job), pack(slots, ACCELERATOR_BATCH_WORDS, 1))
            done = {key: trajectory for result in results for key, trajectory in result.items()}
            for number in numbers:
                yield done[number, least_risky([done[number, index].sample.text for index in range(candidates)])]

    def _run_batch(self, job: _Job, slots: list[Slot]) -> dict[tuple[int, int], Trajectory]:
        request, schedule, constraints = job.request, job.schedule, job.constraints
        lengths = [slot.length for slot in slots]
        rows, width = len(lengths), max(lengths)
        present = torch.arange(width) < torch.tensor(lengths)[:, None]
        whole_document = torch.ones(rows, 2)
        inputs = (present, job.gamma.expand(rows, -1), torch.full((rows,), float(request.easy_first)), whole_document)
        conditions = Conditions(*(tensor.to(self.device) for tensor in inputs))

        open_tag = FREE if self.network.config.has_syntax else UNKNOWN
        held_tags = [open_tag if tag is None else tag for tag in constraints.tags] or [open_tag] * width
        held_words = [self._held_id(pin.word) if pin else FREE for pin in constraints.pins] or [FREE] * width
        noise = np.zeros((rows, width, request.steps, len(TAGS) + self.network.config.noise_width), np.float32)
        for row, slot in enumerate(slots):
            slot.rng.standard_normal(dtype=np.float32, out=noise[row, : slot.length])
        noises = torch.from_numpy(noise).to(self.device).permute(2, 0, 1, 3).tensor_split([len(TAGS)], -1)
        tag_start, word_start = (
            Start(torch.tensor(held, device=self.device).expand(rows, -1), stream_noise)
            for held, stream_noise in zip((held_tags, held_words), noises, strict=True)
        )

        keywords = None
        if job.keywords:
            keywords = Keywords.of(job.keywords, conditions.present & (word_start.held == FREE), word_start.held)
            conditions = conditions._replace(keywords=keywords.ids.expand(rows, -1))

        starts = tag_start, word_start
        steps = denoise(self.network, conditions, starts, schedule, request, self._allowed, keywords)
        kept = [
            [*top_candidates(step.tags, CANDIDATES), *top_candidates(step.words, CANDIDATES)]
            for number, step in enumerate(steps, 1)
            if job.traced or number == request.steps
        ]
        stacked = [torch.stack(part).cpu() for part in zip(*kept, strict=True)]  # (steps, B, L, CANDIDATES) each
        tag_odds, tag_ids, word_odds, word_ids = stacked
        trajectories = {}
        for row, (number, candidate, length, _) in enumerate(slots):
            tags, words = (
                Candidates(ids[:, row, :length].numpy(), odds[:, row, :length].float().numpy())
                for ids, odds in ((tag_ids, tag_odds), (word_ids, word_odds))
            )
            sample = write_sample(self.vocabulary, words, tags.ids[-1, :, 0].tolist(), constraints.pins)
            held = [tag >= 0 for tag in held_tags[:length]], [word != FREE for word in held_words[:length]]
            trajectories[number, candidate] = Trajectory(sample, schedule, tags, words, *held)
        return trajectories

    def _held_id(self, word: str) -> int:
        return UNKNOWN if word in BLOCKED_WORDS else self.vocabulary.ids.get(word, UNKNOWN)

    def _keyword_ids(self, phrase: list[Piece]) -> list[int]:
        ids = [self._held_id(piece.word) for piece in phrase]
        if UNKNOWN in ids or not may_follow("", phrase[0].word):
            word = phrase[ids.index(UNKNOWN) if UNKNOWN in ids else 0].typed
            raise InputError(
                f"This model cannot write the keyword {shown(word)}. Choose a commoner word, or pin it in a template."
            )
        return ids
