"""From labelled texts to a model, in one command: python -m train FILE --out DIR [--minutes N]"""

import argparse
import hashlib
from collections.abc import Sequence
from pathlib import Path

from core.checkpoint import HEADER, Checkpoint
from core.errors import InputError, exit_on_bad_input
from core.loading import DEFAULT_MODEL, MODEL_FILES, locate, terms_of
from core.request import Bounds
from core.storage import read_json, reading, write_atomically, write_json
from train import history, plan
from train.corpus import FILES, Corpus
from train.fit import OPTION_BOUNDS, finish, tune_process
from train.intake import MAX_ROWS, Intake, take_in
from train.prepare import prepare
from train.reading import add_reading_options, reading_options
from train.run import SAMPLES, STATE, run
from train.tagging import load_tagger

FORMAT_VERSION = 1
RUN, REPORT = "run.json", "read.txt"
_WRITTEN = (*MODEL_FILES, STATE, SAMPLES, history.TABLE, history.PLOT, *FILES, REPORT, RUN)


def _parser() -> argparse.ArgumentParser:
    about = "Train a model on your labelled texts. The same command resumes a run that was stopped."
    parser = argparse.ArgumentParser(prog="python -m train", description=about)
    about = "CSV, TSV, JSON Lines, Parquet or xlsx, gzipped or not; a folder with a .txt per style; a Hub dataset id."
    parser.add_argument("sources", nargs="+", type=Path, metavar="FILE", help=about)
    parser.add_argument("--out", type=Path, help="A new folder for the model.")
    parser.add_argument("--minutes", type=float, help="Of training, at most. (up to 6 for a small corpus, or 60)")
    parser.add_argument("--dry-run", action="store_true", help="Print what was read, and write nothing.")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--start-from", default=DEFAULT_MODEL, metavar="MODEL", help="(%(default)s)")
    start.add_argument("--from-scratch", action="store_true", help="Start from random weights.")
    add_reading_options(parser)
    parser.add_argument("--styles", nargs="+", default=[], metavar="STYLE", help="Read only these.")
    parser.add_argument("--max-rows", type=int, metavar="N", help="Read only each source's first rows.")
    parser.add_argument("--seed", type=int, default=0, help="(%(default)s)")
    parser.add_argument("--no-atlas", action="store_true", help="Skip the app's style map, which takes a minute.")
    parser.add_argument("--overwrite", action="store_true", help="Delete the model in --out, and start again.")
    return parser


def _check(options: argparse.Namespace) -> None:
    for name, bounds in (OPTION_BOUNDS | {"max_rows": Bounds(1, MAX_ROWS, whole=True)}).items():
        if getattr(options, name, None) is not None:
            bounds.check("--" + name.replace("_", "-"), getattr(options, name))
    if options.dry_run:
        return
    if (out := options.out) is None:
        raise InputError("Give --out, a folder for the model; or --dry-run, to see what would be read.")
    if out.resolve() in [locate(options.start_from).resolve(), *(source.resolve() for source in options.sources)]:
        raise InputError(f"{out} is what this run starts from. Choose another --out.")
    if not options.overwrite and not (out / RUN).exists() and any((out / name).exists() for name in _WRITTEN):
        raise InputError(f"{out} already holds a model or its files. Choose another --out, or give --overwrite.")


def _identity(intake: Intake, options: argparse.Namespace) -> str:
    """Of all that a resumed run cannot change."""
    digest = hashlib.sha256(repr((options.from_scratch, options.start_from)).encode())
    for row in intake.texts:
        digest.update(repr((row.style, row.text)).encode())
    return digest.hexdigest()


def _claim(out: Path, identity: str, *, overwrite: bool) -> None:
    for name in _WRITTEN if overwrite else ():
        (out / name).unlink(missing_ok=True)
    if (out / HEADER).exists():
        with reading("run", out):
            same = read_json(out / RUN, FORMAT_VERSION)["identity"] == identity and (out / STATE).exists()
        if not same:
            raise InputError(
                f"{out} already holds a model, from other texts or settings or without its run's state. Choose "
                "another --out, or give --overwrite."
            )
    elif not (out / RUN).exists() or read_json(out / RUN, FORMAT_VERSION).get("identity") != identity:
        for name in FILES:  # of a run that never came to train
            (out / name).unlink(missing_ok=True)
        write_json(out / RUN, FORMAT_VERSION, {"identity": identity})


def _read(options: argparse.Namespace, parent: Checkpoint | None) -> tuple[Intake, list[str]]:
    intake = take_in(options.sources, reading_options(options), options.styles, options.max_rows)
    words = plan.words_for(intake.words, parent)
    known = parent.vocabulary.words if parent else []
    print(intake.details() if options.dry_run else "", intake.summary(), sep="")
    print(f"vocabulary coverage: {intake.coverage(words):.1%} of the words, by a vocabulary of {len(words):,}")
    if parent:
        print(
            f"  {options.start_from} covers {intake.coverage(known):.1%}; {len(words) - len(known):,} words are added"
        )
    if left_out := intake.commonest_outside(words):
        print(f"  the rest are left blank in training, and never written; the commonest: {left_out}", flush=True)
    intake.check()
    return intake, words


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    with exit_on_bad_input():
        _check(options)
        parent = None if options.from_scratch else Checkpoint.load(locate(options.start_from))
        if parent and parent.network.adapter:
            raise InputError("A model with a decoder cannot be extended. Use train.prepare and train.fit for it.")
        intake, words = _read(options, parent)
        if options.dry_run:
            return
        out, size = options.out, intake.words.total()
        load_tagger()  # fail before anything is overwritten
        _claim(out, _identity(intake, options), overwrite=options.overwrite)
        if not (out / FILES[-1]).exists():
            write_atomically(out / REPORT, f"{intake.details()}{intake.summary()}\n".encode())
            prepare(intake.texts).save(out)
        del intake
        corpus, resuming = Corpus.load(out), (out / HEADER).exists()
        checkpoint = Checkpoint.load(out) if resuming else plan.first_checkpoint(corpus, words, parent, options.seed)
        budget, recipe = plan.schedule_for(size, options.minutes, from_scratch=not parent, seed=options.seed)
        terms = terms_of(locate(options.start_from)) if parent else ""
        progress = run(checkpoint, corpus, out, budget, recipe, terms)
        finish(progress, budget, corpus, out, out, atlas=not options.no_atlas)


if __name__ == "__main__":
    tune_process()
    main()
