"""A training run: spend a budget, and report and save along the way."""

import math
import signal
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from tqdm import tqdm

from core.checkpoint import HEADER, Checkpoint, Run
from core.errors import InputError
from core.hardware import choose_device, fastest_dtype
from core.model import Model
from core.storage import write_atomically
from train.card import model_card
from train.corpus import Corpus
from train.encoders import StateSource
from train.history import write_history
from train.loss import DenoisingLoss
from train.trainer import Check, Progress, Recipe, Trainer
from train.windows import both_sides

STATE, SAMPLES = "state.safetensors", "samples.txt"
SAVE_EVERY_SECONDS, SAVE_EVERY_SHARE = 180, 0.1  # whichever comes first
FEWEST_STEPS_BETWEEN_SAVES = 5
PATIENCE, CLEARLY_WORSE = 3, 1.02  # checks in a row, each this far above the best


@dataclass(frozen=True)
class Budget:
    """For the whole run, however often it is resumed. It ends at whichever limit comes first."""

    steps: float = float("inf")
    minutes: float = float("inf")

    def spent(self, progress: Progress) -> float:
        return max(progress.steps / self.steps, progress.seconds / 60 / self.minutes, progress.overfitting)


def new_accelerator() -> Accelerator:
    device = choose_device()
    return Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="bf16" if fastest_dtype(device) == torch.bfloat16 else "no",
        kwargs_handlers=[DistributedDataParallelKwargs(gradient_as_bucket_view=True)],
    )


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Ctrl-C and `kill` let the step finish and the run save itself."""
    received: list[int] = []
    signals = (signal.SIGINT, signal.SIGTERM)
    previous = [signal.signal(number, lambda caught, _: received.append(caught)) for number in signals]
    try:
        yield received
    finally:
        for number, handler in zip(signals, previous, strict=True):
            signal.signal(number, handler)


@dataclass
class _Keeper:
    """Records each check of a run, and keeps its last weights in `out`, or its best."""

    checkpoint: Checkpoint
    trainer: Trainer
    out: Path
    terms: str

    def __post_init__(self) -> None:
        self.earlier_runs = self.checkpoint.runs
        self.kept: Run | None = None
        # The state is written before the first model and after each later one: a crash then costs only some steps.
        if (self.out / HEADER).exists():
            self.trainer.restore(self.out / STATE)
            *self.earlier_runs, self.kept = self.earlier_runs
        elif self.trainer.accelerator.is_main_process:
            self.trainer.save(self.out / STATE)

    def record(self, check: Check) -> None:
        if not math.isfinite(check.validation_loss):
            raise InputError("The loss is no longer finite; the last good checkpoint is kept. Lower --learning-rate.")
        progress, keep_best = self.trainer.progress, self.trainer.recipe.keep_best
        progress.checks.append(check)
        if self.kept is None or not keep_best or check.validation_loss < self.kept.validation_loss:
            minutes = round(progress.seconds / 60, 1), round(progress.cpu_seconds / 60, 1)
            self.kept = Run(progress.steps, progress.words, *minutes, check.validation_loss)
        lately = min(each.validation_loss for each in progress.checks[-PATIENCE:])
        progress.overfitting = keep_best and lately > CLEARLY_WORSE * self.kept.validation_loss
        if self.trainer.accelerator.is_main_process:
            self._write(check, self.kept)

    def _write(self, check: Check, kept: Run) -> None:
        checkpoint, out, note = self.checkpoint, self.out, f", no better than at step {kept.steps:,}"
        if kept.steps == check.step:
            checkpoint.runs = [*self.earlier_runs, kept]
            checkpoint.save(out)
            write_atomically(out / "README.md", model_card(checkpoint, out.resolve().name, self.terms).encode())
            note = "\n" + _sample_texts(checkpoint, 1, checkpoint.style_names[:4])
        write_history(self.trainer.progress.checks, kept.steps, out)
        self.trainer.save(out / STATE)
        tqdm.write(f"step {check.step:,}: validation loss {check.validation_loss:.4f}{note}")


def run(checkpoint: Checkpoint, corpus: Corpus, out: Path, budget: Budget, recipe: Recipe, terms: str = "") -> Progress:
    """Train `checkpoint` in place and save it to `out`, resuming the run there if there is one.

    `terms` are those of the model that it was started from.
    """
    accelerator = new_accelerator()
    corpus = corpus.with_style_order(checkpoint.style_names)
    training, validation = both_sides(corpus, checkpoint, every_text=recipe.every_text, whole_boost=recipe.whole_boost)
    states = StateSource(checkpoint.network, checkpoint.vocabulary)
    scorer = DenoisingLoss(checkpoint.network, compiled=recipe.compiled, focused=recipe.focused)
    trainer = Trainer(scorer, states, recipe, accelerator)
    keeper = _Keeper(checkpoint, trainer, out, terms)
    progress, losses = trainer.progress, list[float]()

    def percent() -> float:
        return 100 * min(budget.spent(progress), 1)

    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    quiet = not accelerator.is_main_process
    bar = tqdm(total=100, initial=percent(), disable=quiet, bar_format=layout, mininterval=2, smoothing=0.05)
    saved_at, saved_share, stopping = progress.seconds, budget.spent(progress), False
    with bar, _stop_requests() as stop_requests:
        while percent() < 100 and not stopping:
            started, cpu_started, words = time.perf_counter(), time.process_time(), progress.words
            loss = trainer.step(training, budget.spent(progress))
            # Pooled, so that all processes save and stop at the same step.
            own = [time.perf_counter() - started, time.process_time() - cpu_started, len(stop_requests)]
            seconds, cpu_seconds, stops = accelerator.reduce(loss.new_tensor(own), "sum").tolist()
            seconds /= accelerator.num_processes
            progress.seconds += seconds
            progress.cpu_seconds += cpu_seconds
            stopping = stops > 0
            rate = (progress.words - words) / seconds
            bar.set_postfix_str(f"step {progress.steps:,}, loss {loss:.3f}, {rate:,.0f} words/s", refresh=False)
            bar.update(percent() - bar.n)
            losses.append(loss.item())
            due = len(losses) >= FEWEST_STEPS_BETWEEN_SAVES and budget.spent(progress) >= saved_share + SAVE_EVERY_SHARE
            if due or stopping or percent() == 100 or progress.seconds - saved_at >= SAVE_EVERY_SECONDS:
                saved_at, saved_share = progress.seconds, budget.spent(progress)
                validation_loss = round(trainer.validate(validation).sum().item(), 4)
                keeper.record(Check(progress.steps, round(statistics.fmean(losses), 4), validation_loss))
                losses.clear()
    return progress


def write_samples(folder: Path) -> None:
    checkpoint = Checkpoint.load(folder)
    write_atomically(folder / SAMPLES, f"{_sample_texts(checkpoint, 5, checkpoint.style_names)}\n".encode())


def _sample_texts(checkpoint: Checkpoint, n: int, styles: list[str]) -> str:
    model = Model(checkpoint, device="cpu")  # a GPU would spend longer on recording graphs for these few texts
    return "\n".join(f"  {style}: {sample.text}" for style in styles for sample in model.generate(style=style, n=n))
