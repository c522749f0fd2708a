"""Copy a model for sharing, without its run's state: python -m train.pack MODEL --out DIR [--int8]"""

import argparse
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from core.atlas import Atlas
from core.checkpoint import HEADER, Checkpoint
from core.classifier import Classifier
from core.config import QUICK_STEPS
from core.errors import InputError, exit_on_bad_input
from core.hardware import keep_freed_memory
from core.loading import locate
from core.options import parse_styles
from core.request import Bounds
from core.styles import style_weights
from train.calibrate import STYLE_PUSH, calibrate
from train.corpus import Corpus


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.pack", description="Copy a model for sharing.")
    parser.add_argument("model", help="A shipped name, a folder or a Hub id.")
    parser.add_argument("--out", required=True, type=Path, help="A folder that holds no model yet.")
    parser.add_argument("--int8", action="store_true", help="Store the large matrices in 8 bits, at half the size.")
    about = "Guide until this text clock. Lower suits styles that rest on one rare word. (the model's; 0.7 at first)"
    parser.add_argument("--guided-above", type=float, metavar="CLOCK", help=about)
    about = (
        f"Write plain requests in {QUICK_STEPS} steps, with the commoner words, at half the cost. (as the model does)"
    )
    parser.add_argument("--quick", action=argparse.BooleanOptionalAction, help=about)
    about = "Correct the words that it writes too often or too seldom, by its prepared corpus. Takes minutes."
    parser.add_argument("--calibrate", type=Path, metavar="CORPUS", help=about)
    about = f"When calibrating, add this to the {STYLE_PUSH} by which a style favours its own words. Repeat for others."
    parser.add_argument("--push", action="append", metavar="STYLE=WEIGHT", help=about)
    about = "When calibrating, hold back the commonest pairs of words by this much, so that texts repeat less. (0)"
    parser.add_argument("--spread", type=float, default=0, metavar="NATS", help=about)
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        if (options.out / HEADER).exists():
            raise InputError(f"{options.out} already holds a model. Choose another --out, or delete it first.")
        source = locate(options.model)
        checkpoint = Checkpoint.load(source)
        if options.guided_above is not None:
            Bounds(0, 0.9).check("--guided-above", options.guided_above)
            checkpoint.network.config = replace(checkpoint.network.config, guided_above=options.guided_above)
        if options.quick is not None:
            checkpoint.network.config = replace(checkpoint.network.config, quick=options.quick)
        if options.calibrate:
            Bounds(0, 2).check("--spread", options.spread)
            pushes = style_weights(parse_styles("--push", options.push) or {}, checkpoint.style_names)
            calibrate(checkpoint, Corpus.load(options.calibrate), pushes, options.spread)
        elif options.push or options.spread:
            raise InputError("--push and --spread are part of calibration. Add --calibrate CORPUS.")
        checkpoint.save(options.out, int8=options.int8)
        if atlas := Atlas.load(source):
            atlas.save(options.out)
        if classifier := Classifier.load(source):
            classifier.save(options.out, int8=options.int8)
        if (source / "README.md").exists() and not (options.out / "README.md").exists():
            shutil.copy(source / "README.md", options.out)
    print(f"{options.out}: {sum(path.stat().st_size for path in options.out.iterdir()) / 1e6:.1f} MB")


if __name__ == "__main__":
    keep_freed_memory()
    main()
