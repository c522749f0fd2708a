"""A training run: spend a budget, and report and save along the way."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from tqdm import tqdm

from core.checkpoint import Checkpoint, Run
from core.errors import InputError
from core.hardware import choose_device, fastest_dtype
from core.model import Model
from core.storage import write_atomically
from train.card import model_card
from train.corpus import Corpus
from train.encoders import StateSource
from train.loss import DenoisingLoss
from train.trainer import Progress, Recipe, Trainer
from train.windows import Windows

STATE = "state.safetensors"
SAVE_EVERY_SECONDS = 180


@dataclass(frozen=True)
class Budget:
    """For the whole run, however often it is resumed. It ends at whichever limit comes first."""

    steps: float = float("inf")
    minutes: float = float("inf")

    def spent(self, progress: Progress) -> float:
        return max(progress.steps / self.steps, progress.seconds / 60 / self.minutes)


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


def run(checkpoint: Checkpoint, corpus: Corpus, out: Path, budget: Budget, recipe: Recipe) -> Progress:
    """Train `checkpoint` in place and save it to `out`, resuming from the state there if there is one."""
    accelerator = new_accelerator()
    corpus = corpus.with_style_order(checkpoint.style_names)
    training, validation = (
        Windows(corpus, checkpoint.vocabulary, checkpoint.attributes, held_out=side) for side in (False, True)
    )
    states = StateSource(checkpoint.network, checkpoint.vocabulary)
    trainer = Trainer(DenoisingLoss(checkpoint.network, compiled=recipe.compiled), states, recipe, accelerator)
    earlier_runs = checkpoint.runs
    if (out / STATE).exists():
        trainer.restore(out / STATE)
        earlier_runs = earlier_runs[:-1]
    progress = trainer.progress

    def save() -> None:
        loss = trainer.validate(validation).sum().item()
        if not math.isfinite(loss):
            raise InputError("The loss is no longer finite; the last good checkpoint is kept. Lower --learning-rate.")
        if accelerator.is_main_process:
            minutes = round(progress.seconds / 60, 1), round(progress.cpu_seconds / 60, 1)
            checkpoint.runs = [*earlier_runs, Run(progress.steps, progress.words, *minutes, round(loss, 4))]
            trainer.save(out / STATE)
            checkpoint.save(out)
            write_atomically(out / "README.md", model_card(checkpoint, out.resolve().name).encode())
            tqdm.write(f"step {progress.steps:,}: validation loss {loss:.4f}\n{_sample_texts(checkpoint)}")

    def percent() -> float:
        return 100 * min(budget.spent(progress), 1)

    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    quiet = not accelerator.is_main_process
    bar = tqdm(total=100, initial=percent(), disable=quiet, bar_format=layout, mininterval=2, smoothing=0.05)
    saved_at, stopping = progress.seconds, False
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
            if stopping or percent() == 100 or progress.seconds - saved_at >= SAVE_EVERY_SECONDS:
                saved_at = progress.seconds
                save()
    return progress


def _sample_texts(checkpoint: Checkpoint) -> str:
    model = Model(checkpoint)
    return "\n".join(f"  {style}: {model.generate(style=style, n=1, length=20)[0].text}" for style in model.styles[:6])
