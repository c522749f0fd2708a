"""Time the product on this machine, and generation beside GPT-2's: python -m train.bench [--only PART ...]"""

import argparse
import copy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode
from transformers import AutoModelForCausalLM

from core import Model, Request, load
from core.batch_run import BatchRun
from core.batching import draw_slots
from core.errors import exit_on_bad_input
from core.hardware import fastest_dtype, keep_freed_memory
from core.job import Job
from core.loading import locate
from core.options import add_model_options
from train.prepare import prepare
from train.reading import Row
from train.report import Scores, table
from train.run import STATE
from train.trainer import Progress

BASELINES = {"GPT-2 Medium": "openai-community/gpt2-medium", "DistilGPT-2": "distilbert/distilgpt2"}
CPU_BASELINE_BATCH = 64  # a larger one's cache takes gigabytes, and only a GPU gains by it
LONG_SECONDS = 5  # work that takes longer is timed once
CONSTRAINTS: dict[str, dict[str, Any]] = {
    "pos": {"pos": "DET NOUN AUX ADJ PUNCT" + " _" * 19},
    "template": {"template": "the food was _ but" + " _" * 19},
    "keywords": {"keywords": "restaurant serves food", "length": 24},
    "rewriting": {"source": "The food was good, and the prices were low. " * 2 + "We liked it"},
}
CORPUS_TEXTS, TRAINING_STEPS = 2000, 8


def seconds_for(work: Callable[[], object]) -> float:
    """The median of three runs, after one to warm up."""
    times: list[float] = []
    while len(times) < 4 and max(times, default=0) < LONG_SECONDS:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:] or times)


def _matrix_rate(device: torch.device) -> float:
    square = torch.randn(2048, 2048, dtype=fastest_dtype(device), device=device)
    return 2 * len(square) ** 3 / seconds_for(lambda: (square @ square)[0, 0].item())


def _operations(model: Model, length: int) -> int:
    """In one text's products with weights."""
    model = copy.copy(model)
    model.forward = model.network  # a CUDA graph's replays cannot be counted
    job = Job.of(Request(n=1, length=length), model)
    in_place = {torch.ops.aten.addmm_: lambda _, left, right, **__: 2 * left[0] * left[1] * right[1]}
    with FlopCounterMode(display=False, custom_mapping=in_place) as counter:
        BatchRun(model, job, draw_slots(0, 0, 1, job.length_odds)).trajectories(traced=False)
    return counter.get_total_flops()


def _baseline_write(baseline: Any, n: int, length: int) -> None:
    start = baseline.config.bos_token_id
    exact = {"min_new_tokens": length, "max_new_tokens": length, "pad_token_id": start}
    batch = CPU_BASELINE_BATCH if baseline.device.type == "cpu" else n
    for prompt in torch.full((n, 1), start, device=baseline.device).split(batch):
        baseline.generate(prompt, attention_mask=torch.ones_like(prompt), do_sample=True, **exact).tolist()


def generation(model: Model, options: argparse.Namespace) -> Iterator[Scores]:
    """The baselines write as many tokens as we write words, in the device's fastest number format."""
    dtype, rate = fastest_dtype(model.device), _matrix_rate(model.device)
    baselines = {
        name: AutoModelForCausalLM.from_pretrained(source, dtype=dtype).to(model.device)
        for name, source in BASELINES.items()
    }
    for length in options.lengths:
        operations = _operations(model, length)
        for n in options.counts:
            ours = seconds_for(partial(model.generate, n=n, length=length))
            row: Scores = {"words": length, "texts": n, "s": ours, "share of matrix rate": n * operations / ours / rate}
            for name, baseline in baselines.items():
                theirs = seconds_for(partial(_baseline_write, baseline, n, length))
                row |= {f"{name}, s": theirs, f"× {name}": theirs / ours}
            yield row


def constraints(model: Model, _: argparse.Namespace) -> Iterator[Scores]:
    for name, settings in CONSTRAINTS.items():
        yield {"constraint": name, "s for 8 texts of 24 words": seconds_for(partial(model.generate, n=8, **settings))}


def _command(*arguments: object) -> tuple[float, float]:
    """The seconds to its first line of output, and its peak memory in MB."""
    # Through a small parent, because a child's peak starts from that of the process that forked it.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(-1)[2])"
    started = time.perf_counter()
    command = [sys.executable, "-c", measure, sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        lines = [(time.perf_counter() - started, line) for line in process.stdout or ()]
    if process.returncode:
        raise SystemExit(process.returncode)
    return lines[0][0], int(lines[-1][1]) / (1e6 if sys.platform == "darwin" else 1e3)


def command_line(_: Model, options: argparse.Namespace) -> Iterator[Scores]:
    for n in (4, 1000):
        seconds, megabytes = _command("core", "--model", options.model, "-n", n, "--length", 12)
        yield {"python -m core -n": n, "s to the first text": seconds, "peak MB": megabytes}


def training(model: Model, options: argparse.Namespace) -> Iterator[Scores]:
    """On the model's own texts, so that it needs no corpus."""
    rows = [Row(each.text, style) for style in model.styles for each in model.generate(style=style, n=20)]
    started = time.perf_counter()
    corpus = prepare(rows * (CORPUS_TEXTS // len(rows)))
    yield {"work": "preparing a corpus", "words/s": len(corpus.words) / (time.perf_counter() - started), "peak MB": ""}
    with tempfile.TemporaryDirectory() as folder:
        corpus.save(Path(folder))
        out = Path(folder, "out")
        flags = "--out", out, "--start-from", locate(options.model), "--no-atlas"
        _, megabytes = _command("train.fit", folder, *flags, "--steps", TRAINING_STEPS)
        progress = Progress.load(out / STATE)
    yield {"work": "training, in one process", "words/s": progress.words / progress.seconds, "peak MB": megabytes}


PARTS = {"generation": generation, "constraints": constraints, "command-line": command_line, "training": training}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.bench", description="Time the product at its defaults.")
    add_model_options(parser)
    parser.add_argument("--only", nargs="+", choices=[*PARTS, "app"], default=[*PARTS, "app"], help="(all)")
    parser.add_argument("--counts", nargs="+", type=int, default=[1, 8, 64, 1000], help="Texts. (%(default)s)")
    parser.add_argument("--lengths", nargs="+", type=int, default=[12, 24, 64], help="Words. (%(default)s)")
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        model = load(options.model, device=options.device)
        for name in options.only:
            if name in PARTS:
                print(table(list(PARTS[name](model, options))), end="\n\n", flush=True)
            else:
                subprocess.run([sys.executable, "-m", "demo.bench", "--model", options.model], check=False)


if __name__ == "__main__":
    keep_freed_memory()
    main()
