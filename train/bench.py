"""Time generation beside GPT-2 Medium on this machine: python -m train.bench"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch
from transformers import AutoModelForCausalLM

from core import Model, load
from core.errors import exit_on_bad_input
from core.hardware import fastest_dtype, keep_freed_memory
from core.options import add_model_options
from train.report import table

BASELINE = "openai-community/gpt2-medium"
COUNTS, LENGTH = (1, 8, 64), 24


def median_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """After one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def compare(model: Model) -> Iterator[dict[str, object]]:
    """The baseline writes as many tokens as we write words, in the device's fastest number format."""
    baseline = AutoModelForCausalLM.from_pretrained(BASELINE, dtype=fastest_dtype(model.device)).to(model.device)
    start = baseline.config.bos_token_id

    def baseline_write(n: int) -> list[list[int]]:
        prompt = torch.full((n, 1), start, device=model.device)
        exact = {"min_new_tokens": LENGTH, "max_new_tokens": LENGTH, "pad_token_id": start}
        return baseline.generate(prompt, attention_mask=torch.ones_like(prompt), do_sample=True, **exact).tolist()

    for n in COUNTS:
        ours = median_seconds(partial(model.generate, n=n, length=LENGTH))
        theirs = median_seconds(partial(baseline_write, n))
        yield {f"texts of {LENGTH} words": n, "ours, s": ours, "GPT-2 Medium, s": theirs, "times faster": theirs / ours}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.bench", description="Time generation at default settings.")
    add_model_options(parser)
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        print(table(list(compare(load(options.model, device=options.device)))))


if __name__ == "__main__":
    keep_freed_memory()
    main()
