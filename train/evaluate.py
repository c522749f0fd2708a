"""Our version of the papers' tables: python -m train.evaluate [--task free|expansion|control]"""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from core import InputError, Model, Request, load
from core.errors import exit_on_bad_input, unknown
from core.hardware import keep_freed_memory
from core.loading import DEFAULT_MODEL
from core.options import add_device_option, add_sampling_options, sampling_settings
from core.request import BOUNDS
from train.baseline import RECORD, Baseline
from train.control_scores import control_scores
from train.control_tasks import control_targets
from train.generation_scores import MIN_TEXTS, Scorer, Writer
from train.judges import LANGUAGE_MODEL, LanguageJudge
from train.reading import read_rows
from train.report import Scores, table

DEFAULT_TEXTS = {"free": 1000, "expansion": 1000, "control": 10}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m train.evaluate", description="Score models as the papers do.")
    parser.add_argument("--task", choices=DEFAULT_TEXTS, default="free", help="(%(default)s)")
    about = f"A model, or a folder from train.baseline. Repeat to compare several. ({DEFAULT_MODEL})"
    parser.add_argument("--model", action="append", help=about)
    add_device_option(parser)
    parser.add_argument("--reference", required=True, type=Path, help="Real texts that the models have not seen.")
    parser.add_argument("--train", nargs="+", type=Path, help="free, expansion: the files that they were trained on.")
    parser.add_argument("--targets", type=Path, help="control: the folder with Diffusion-LM's target files.")
    parser.add_argument(
        "--only", nargs="+", metavar="TASK", help="control: content, POS, tree, 'bare tree', spans, length."
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="control: use every Nth target. (1)")
    parser.add_argument("--judge", default=LANGUAGE_MODEL, help="The GPT-2 that measures Ppl. (%(default)s)")
    parser.add_argument("--cache", type=Path, default=Path("runs/judges"), help="For the classifier. (%(default)s)")
    parser.add_argument("--no-real", action="store_true", help="free: skip real text's rows, a third of the time.")
    add_sampling_options(parser)
    parser.set_defaults(n=None)
    return parser


def _writers(sources: Sequence[str], device: str | None) -> dict[str, Writer]:
    return {
        source: Baseline.load(Path(source)) if Path(source, RECORD).exists() else load(source, device=device)
        for source in sources
    }


def _tables(options: argparse.Namespace) -> Iterator[Iterable[Scores]]:
    needed = "targets" if options.task == "control" else "train"
    if not getattr(options, needed):
        raise InputError(f"The task {options.task} needs --{needed}.")
    options.n = DEFAULT_TEXTS[options.task] if options.n is None else options.n
    request = Request(**sampling_settings(options))
    if options.task != "control" and request.n < MIN_TEXTS:
        raise InputError(f"These metrics need at least {MIN_TEXTS} texts per style. Raise -n.")
    writers, reference = _writers(options.model or [DEFAULT_MODEL], options.device), read_rows(options.reference)

    if options.task == "control":
        models = {name: writer for name, writer in writers.items() if isinstance(writer, Model)}
        if len(models) < len(writers):
            raise InputError("The GPT-2 baseline cannot be controlled. Give it as --judge, or leave it out.")
        BOUNDS["n"].check("--every", options.every)
        real = [row.text for row in reference]
        tasks = control_targets(options.targets, real)
        if strange := set(options.only or ()) - tasks.keys():
            raise unknown("task", min(strange), list(tasks))
        chosen = {name: tasks[name][:: options.every] for name in options.only or tasks}
        yield control_scores(models, request, chosen, real, LanguageJudge(options.judge))
        return
    training = [row for path in options.train for row in read_rows(path)]
    scorer = Scorer(writers, reference, training, options.judge, options.cache)
    if options.task == "expansion":
        yield scorer.expansion(request)
    else:
        yield scorer.free_generation(request, real_rows=not options.no_real)
        if len(writers) > 1 and len(scorer.styles) > 1:
            yield scorer.across_styles()


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    with exit_on_bad_input():
        for scores in _tables(options):
            rows = []
            for row in scores:
                rows.append(row)
                print(table([row]), file=sys.stderr)  # each takes minutes on a CPU
            print(table(rows), end="\n\n", flush=True)


if __name__ == "__main__":
    keep_freed_memory()
    main()
