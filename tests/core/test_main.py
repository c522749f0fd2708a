import json
import subprocess
import sys
from dataclasses import asdict

import pytest

from core.__main__ import main


def test_defaults_are_pythons(tiny, tiny_folder, capsys):
    main(["--model", str(tiny_folder), "--device", "cpu"])
    assert capsys.readouterr().out.splitlines() == [sample.text for sample in tiny.generate()]


def test_flags_reach_the_request(tiny, tiny_folder, capsys):
    flags = "--device cpu --style positive --style negative=0.3 -n 3 --seed 5 --t1 0.25 --t2 0.75 --length 2-9 --json"
    main(["--model", str(tiny_folder), *flags.split(), "--pos", "det _ _", "--template", "_ soup _"])
    expected = tiny.generate(
        style={"positive": 1, "negative": 0.3}, n=3, seed=5, t1=0.25, t2=0.75, pos="DET _ _", template="_ soup _"
    )
    assert [json.loads(line) for line in capsys.readouterr().out.splitlines()] == [asdict(each) for each in expected]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--style positive=much", "NAME=WEIGHT"),
        ("--style positive=nan", "must be a number"),
        ("--style positive --style positive", "given twice"),
        ("--device abacus", "Unknown device"),
    ],
)
def test_bad_input_exits_with_a_message(tiny_folder, flags, message):
    with pytest.raises(SystemExit, match=message):
        main(["--model", str(tiny_folder), *flags.split()])


def test_generating_and_fitting_import_no_heavy_library(tiny_folder, pytestconfig):
    script = f"""
import sys, core, train.fit
core.load({str(tiny_folder)!r}).generate(template="don't _")
print(sorted({{"gradio", "spacy", "umap", "transformers"}} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert run.stdout == "[]\n", run.stderr
