"""Plot perplexity against repetition along `variety`: python -m train.tradeoff --reference FILE --out PICTURE"""

import argparse
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from tqdm import tqdm

from core import InputError, Model, Request, load
from core.errors import exit_on_bad_input
from core.hardware import keep_freed_memory
from core.options import add_model_options, add_sampling_options, sampling_settings
from core.storage import write_atomically
from train.baseline import Baseline
from train.generation_scores import spacy_words, written_like
from train.judges import LanguageJudge
from train.metrics import repetition
from train.reading import read_rows
from train.report import table

VARIETIES = (0, 0.35, Request.variety, 1)
COLOURS = ("#0072b2", "#000000", "#d55e00")


class Point(NamedTuple):
    writer: str
    setting: str
    perplexity: float
    repetition: float


def points(
    model: Model, baseline: Baseline | None, real: Sequence[str], request: Request, judge: LanguageJudge
) -> Iterator[Point]:
    def point(writer: str, setting: str, texts: Sequence[str]) -> Point:
        texts = written_like(real, texts)
        return Point(writer, setting, judge.perplexity(texts), repetition(spacy_words(texts), 3))

    for variety in tqdm(VARIETIES, disable=None):
        samples = model.stream(replace(request, variety=variety))
        yield point("diffusion", f"variety {variety}", [sample.text for sample in samples])
    yield point("real text", "", real)
    if baseline:
        yield point("fine-tuned GPT-2", "", baseline.write(str(request.style), [[]] * request.n, request.seed))


def plot(found: Sequence[Point], request: Request) -> bytes:
    figure = Figure((6, 3.6), layout="constrained")
    labels = {"xlabel": f"Div-3 over {request.n:,} texts: more repetitive →", "ylabel": "perplexity: less fluent →"}
    axes = figure.add_subplot(**labels)
    axes.set_title(str(request.style), parse_math=False)
    for colour, (writer, own) in zip(COLOURS, groupby(found, lambda point: point.writer), strict=False):
        _, settings, perplexities, repetitions = zip(*own, strict=True)
        axes.plot(repetitions, perplexities, "o-" if len(settings) > 1 else "D", color=colour, label=writer)
        for setting, *place in zip(settings, repetitions, perplexities, strict=True):
            axes.annotate(setting, tuple(place), xytext=(6, 4), textcoords="offset points", fontsize="small")
    axes.margins(0.18)
    axes.legend()
    figure.savefig(picture := io.BytesIO(), format="png", dpi=110)
    return picture.getvalue()


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.tradeoff", description="Plot fluency against variety.")
    add_model_options(parser)
    parser.add_argument("--reference", required=True, type=Path, help="Real texts that the model has not seen.")
    parser.add_argument("--out", required=True, type=Path, help="The PNG file to write.")
    parser.add_argument("--baseline", type=Path, help="A folder from train.baseline, to plot beside it.")
    parser.add_argument("--style", type=str.lower, help="(the model's first)")
    add_sampling_options(parser)
    parser.set_defaults(n=1000)
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        if options.out.suffix.lower() != ".png":
            raise InputError(f"--out must end in .png, unlike {options.out}.")
        model = load(options.model, device=options.device)
        request = Request(style=options.style or model.styles[0], **sampling_settings(options))
        real = [row.text for row in read_rows(options.reference) if row.style == request.style][: request.n]
        if len(real) < request.n:  # Div-3 grows with the number of texts
            raise InputError(f"The reference has {len(real)} texts of the style {request.style}. Lower -n to that.")
        baseline = options.baseline and Baseline.load(options.baseline)
        found = list(points(model, baseline, real, request, LanguageJudge()))
        print(table([point._asdict() for point in found]))
        write_atomically(options.out, plot(found, request))


if __name__ == "__main__":
    keep_freed_memory()
    main()
