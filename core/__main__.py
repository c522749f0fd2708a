"""python -m core: write texts from the command line."""

import argparse
import json
import signal
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from core.errors import exit_on_bad_input
from core.fit_style import with_style
from core.hardware import keep_freed_memory
from core.loading import load
from core.model import Model
from core.options import CONSTRAINT_HELP, HELP, add_model_options, add_sampling_options, parse_styles, sampling_settings
from core.own_style import OwnStyle
from core.request import Request


def request_parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=command, description=description)
    add_model_options(parser)
    parser.add_argument("--style", action="append", metavar="NAME[=WEIGHT]", help="Repeat to mix. (the model's first)")
    parser.add_argument("--style-file", type=Path, help="A style from core.fit_style, which becomes the first.")
    parser.add_argument("--gamma", nargs="+", type=float, help="Raw personality weights, in place of --style.")
    for name, about in CONSTRAINT_HELP.items():
        parser.add_argument(f"--{name}", help=about)
    parser.add_argument("--source", help=HELP["source"])
    parser.add_argument("--keep-syntax", action="store_true", help=HELP["keep_syntax"])
    add_sampling_options(parser)
    return parser


def model_from(options: argparse.Namespace) -> Model:
    model = load(options.model, device=options.device)
    return with_style(model, OwnStyle.load(options.style_file)) if options.style_file else model


def request_from(options: argparse.Namespace) -> Request:
    typed = {name: getattr(options, name) for name in (*CONSTRAINT_HELP, "gamma", "source", "keep_syntax")}
    return Request(style=parse_styles("--style", options.style), **typed, **sampling_settings(options))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = request_parser("python -m core", "Write styled text by denoising.")
    parser.add_argument("--json", action="store_true", help="Print one object a line, with text, words and tags.")
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        request = request_from(options)
        for sample in model_from(options).stream(request):
            print(json.dumps(asdict(sample), ensure_ascii=False) if options.json else sample.text, flush=True)


if __name__ == "__main__":
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `| head`
    keep_freed_memory()
    main()
