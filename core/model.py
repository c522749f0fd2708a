"""A loaded model: requests in, samples or trajectories out."""

import copy
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import torch
from torch import nn

from core.batch_run import BatchRun
from core.batching import Slot, draw_slots, pack
from core.blocklist import BLOCKED_WORDS
from core.checkpoint import Checkpoint
from core.classifier import Classifier
from core.config import FULL_STEPS
from core.constraints import split_sentence
from core.errors import InputError, unknown
from core.graphs import CudaRecorder, Replayer
from core.hardware import choose_device, fastest_dtype
from core.job import Job
from core.mbr import least_risky
from core.request import Bounds, Request
from core.results import Attention, Edit, Origin, Sample, Trajectory
from core.styles import resolve_style
from core.tags import TAGS
from core.workers import cpu_workers

CPU_BATCH_WORDS, ACCELERATOR_BATCH_WORDS = 384, 8192
SORTING_WINDOW = 256  # samples sorted by length together: more would pad less, but delay the first text
MAX_TRACED_STEPS = 100_000  # samples times steps
TAGGING_STEPS = 3
COMMON_SHARE = 0.97  # of a corpus's tokens; the words that make up the rest are half of the vocabulary, and its cost


def _frozen[Module: nn.Module](module: Module, device: torch.device) -> Module:
    module = copy.deepcopy(module).requires_grad_(False).eval().to(device)
    for name, weight in module.named_parameters():
        if "_space." not in name:  # the noise spaces need fp32
            weight.data = weight.data.to(fastest_dtype(device))
    for layer in module.modules():
        if isinstance(layer, nn.Linear) and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
            layer.weight.data = layer.weight.data.T.contiguous().T  # the layout that BLAS multiplies fastest
    return module


class Model:
    """No call affects another, so threads may share one."""

    def __init__(
        self, checkpoint: Checkpoint, classifier: Classifier | None = None, *, device: str | None = None
    ) -> None:
        self.device = choose_device(device)
        self.vocabulary, self.style_counts = checkpoint.vocabulary, checkpoint.styles
        self.styles, self.attributes = checkpoint.style_names, checkpoint.attributes
        self.config = checkpoint.network.config
        self.gammas = checkpoint.network.gammas().detach().cpu()  # (K, R)
        self.network = _frozen(checkpoint.network, self.device)
        self.forward = Replayer(self.network, CudaRecorder()) if self.device.type == "cuda" else self.network
        self.classifier = classifier and _frozen(classifier, self.device)
        self.common_words = 1 + int((self.network.word_space.log_prior.exp().cumsum(0) < COMMON_SHARE).sum())
        self.allowed_words = torch.tensor(
            [word not in BLOCKED_WORDS for word in self.vocabulary.words], device=self.device
        )

    def generate(self, **settings: Any) -> list[Sample]:
        """`settings` are the fields of `core.Request`."""
        return list(self.stream(Request(**settings)))

    def stream(self, request: Request) -> Iterator[Sample]:
        """The same samples as `generate`, handed over as they are ready."""
        return (trajectory.sample for trajectory in self._run(Job.of(request, self), traced=False))

    def trace(self, request: Request) -> list[Trajectory]:
        """The same samples as `generate`, each with the likeliest tags and words at every step."""
        if request.n * (request.steps or FULL_STEPS) > MAX_TRACED_STEPS:
            raise InputError(f"A trace holds at most {MAX_TRACED_STEPS:,} steps over all samples. Lower n or steps.")
        return list(self._run(Job.of(request, self), traced=True))

    def gamma(self, request: Request) -> list[float]:
        """The personality weights that a request comes to."""
        return resolve_style(request, self.styles, self.gammas)[0].tolist()

    def tag(self, sentence: str) -> Sample:
        """The sentence with the model's own tags: its words are held, and only syntax is denoised."""
        if self.config.architecture == "cascade":
            raise InputError("A cascade model's syntax network never sees words, so it cannot read a sentence.")
        if not split_sentence(sentence):
            raise InputError("The sentence is empty. Type one first.")
        return self.generate(template=sentence, n=1, steps=TAGGING_STEPS, guidance=1, variety=0)[0]

    def branch(
        self, trajectory: Trajectory, *, step: int, position: int, word: str | None = None, tag: str | None = None
    ) -> Trajectory:
        """The same trajectory for `step` steps, and from there with a word or a tag (or both) held at `position`."""
        origin = _origin_of(trajectory)
        Bounds(0, trajectory.schedule.steps - 1, whole=True).check("The step to branch from", step)
        Bounds(0, len(trajectory.held_words) - 1, whole=True).check("position", position)
        pieces, tag = split_sentence(word), str(tag).upper() if tag else None
        if len(pieces) > 1 or not (pieces or tag):
            raise InputError("Give one word, or a tag, or both. Punctuation and n't count as words of their own.")
        if tag and (tag not in TAGS or not self.config.has_syntax):
            raise unknown("tag", tag, TAGS) if self.config.has_syntax else InputError("This model holds no tags.")
        edit = Edit(step, position, pieces[0].typed if pieces else None, tag)
        return self._replay(origin._replace(edits=(*(each for each in origin.edits if each.step <= step), edit)))[0]

    def attention(self, trajectory: Trajectory) -> Attention:
        """What each position attended to, at each step of a trajectory."""
        return self._replay(_origin_of(trajectory), probed=True)[1]

    def _batches(self, job: Job, first: int) -> list[list[Slot]]:
        """For the window of samples that starts at `first`."""
        request = job.request
        numbers = range(first, min(first + SORTING_WINDOW // request.candidates, request.n))
        slots = [
            slot for number in numbers for slot in draw_slots(request.seed, number, request.candidates, job.length_odds)
        ]
        if self.device.type == "cpu":
            return pack(slots, CPU_BATCH_WORDS, cpu_workers().size)
        return pack(slots, ACCELERATOR_BATCH_WORDS, 1)

    def _map[Result](self, function: Callable[[list[Slot]], Result], batches: list[list[Slot]]) -> Iterator[Result]:
        return cpu_workers().pool.map(function, batches) if self.device.type == "cpu" else map(function, batches)

    def _run(self, job: Job, *, traced: bool) -> Iterator[Trajectory]:
        def run(slots: list[Slot]) -> list[Trajectory]:
            return BatchRun(self, job, slots).trajectories(traced=traced)

        candidates = job.request.candidates
        for first in range(0, job.request.n, SORTING_WINDOW // candidates):
            done = sorted(chain(*self._map(run, self._batches(job, first))), key=lambda each: _origin_of(each)[1:3])
            for start in range(0, len(done), candidates):
                yield done[start + least_risky([each.sample.text for each in done[start : start + candidates]])]

    def _replay(self, origin: Origin, *, probed: bool = False) -> tuple[Trajectory, Attention]:
        """Its whole batch runs again, because in a batch of another shape rounding could lead elsewhere."""
        job, window = Job.of(origin.request, self), SORTING_WINDOW // origin.request.candidates
        batches = self._batches(job, origin.number - origin.number % window)
        slots, row = next((each, row) for each in batches for row, slot in enumerate(each) if slot[:2] == origin[1:3])

        def run(slots: list[Slot]) -> tuple[Trajectory, Attention]:
            batch = BatchRun(self, job, slots, {row: origin.edits}, row if probed else None)
            return batch.trajectories(traced=True)[row], batch.attention()

        return next(self._map(run, [slots]))


def _origin_of(trajectory: Trajectory) -> Origin:
    if trajectory.origin is None:
        raise InputError("That is the forward process, which involves no network. Generate a text first.")
    return trajectory.origin
