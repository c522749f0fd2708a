"""Write a complete Hugging Face Space: python -m demo.space DIR [--model NAME_OR_FOLDER]"""

import argparse
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import core
from core.checkpoint import Checkpoint
from core.errors import InputError, exit_on_bad_input
from core.loading import locate, model_files, terms_of
from demo.launch import default_models
from demo.player import asset

REQUIREMENTS = "space-requirements.txt"
CARD = """---
title: Syntax Diffusion Lab
emoji: 🌫️
colorFrom: yellow
colorTo: blue
sdk: gradio
sdk_version: {gradio}
python_version: "3.12"
app_file: app.py
short_description: Watch and steer a text diffusion model
---

# Syntax Diffusion Lab

Parts of speech and words emerge from noise, in any mix of styles. Start with the tour above the player.

## The weights' terms

{terms}
"""
APP = """import os

if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # ZeroGPU must come before torch

if __name__ == "__main__":
    from demo.launch import main

    main({arguments})
"""


def write_space(out: Path, sources: Sequence[str]) -> None:
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty. Choose a new folder.")
    folders = {re.sub(r"[^\w.-]", "-", Path(source).absolute().name).lower(): locate(source) for source in sources}
    if len(folders) < len(sources):
        raise InputError("Two of the models' folders have the same name. Rename one.")
    for folder in folders.values():
        Checkpoint.load(folder)  # a damaged model should fail here, and not after the upload
    left_out = shutil.ignore_patterns(
        "__pycache__", "pretrained", "bench.py", "browser.py", "classroom.py", "space*.txt"
    )
    for package in (Path(core.__file__).parent, Path(__file__).parent):
        shutil.copytree(package, out / package.name, ignore=left_out)
    terms = []
    for name, folder in folders.items():
        (own := out / "core" / "pretrained" / name).mkdir(parents=True)
        for path in model_files(folder):
            shutil.copy(path, own)
        stated = terms_of(folder) or "Its card states no terms."
        terms.append(f"- [`{name}`](core/pretrained/{name}/README.md): {stated}")
    requirements = asset(REQUIREMENTS)
    pins = dict(line.split("==") for line in requirements.splitlines() if "==" in line)
    files = {
        "requirements.txt": requirements,
        "README.md": CARD.format(gradio=pins["gradio"], terms="\n".join(terms)),
        "app.py": APP.format(arguments=[f"--model={name}" for name in folders]),
    }
    for name, content in files.items():
        (out / name).write_text(content, encoding="utf-8")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m demo.space", description="Write a Hugging Face Space.")
    parser.add_argument("out", type=Path, help="A new or empty folder.")
    parser.add_argument("--model", action="append", help="Repeat to serve several. (all the shipped ones)")
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        write_space(options.out, options.model or default_models())
    print(f"Upload it with: hf upload YOUR_NAME/syntax-diffusion-lab {options.out} . --repo-type space")


if __name__ == "__main__":
    main()
