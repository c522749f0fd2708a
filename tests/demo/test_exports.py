import shlex
import subprocess
import sys
from urllib.parse import parse_qs

import pytest

from core import InputError, Request
from core.__main__ import main
from demo import exports, space
from demo.scene import Lane, Scene

REQUESTS = [
    Request(n=2, steps=4, style={"positive": -0.5, "negative": 1.0}, template='-it\'s $(ls) "x" _ _', t1=0.25),
    Request(n=1, steps=4, gamma=[-1e-05, 0.5, 0, 0, 0, 0, 0, 1], source="The soup was cold.", keep_syntax=True),
]


@pytest.mark.parametrize("request_", REQUESTS)
def test_the_code_the_command_and_the_link_give_the_same_texts(tiny, tiny_folder, capsys, request_):
    scene = Scene([Lane(str(tiny_folder), each) for each in tiny.trace(request_)])
    texts = [lane.trajectory.sample.text for lane in scene.lanes]
    exec(exports.as_python(scene))
    main(shlex.split(exports.as_commands(scene))[3:])
    assert capsys.readouterr().out.splitlines() == texts * 2
    (linked,) = parse_qs(exports.as_query(scene)[1:])["settings"]
    assert [each.text for each in tiny.stream(exports.request_from_link(linked))] == texts


def test_a_branchs_code_repeats_it(tiny, tiny_folder, capsys):
    branch = tiny.branch(tiny.trace(Request(steps=4))[2], step=2, position=1, word="view")
    exec(exports.as_python(Scene([Lane(str(tiny_folder), branch)])))
    assert capsys.readouterr().out == branch.sample.text + "\n"


@pytest.mark.parametrize("linked", ["", "[]", '{"model": "/etc"}', '{"pos": ["DET"]}', "[" * 10**5])
def test_a_damaged_link_says_so(linked):
    with pytest.raises(InputError, match="damaged"):
        exports.request_from_link(linked)


def test_a_space_stands_alone_with_its_terms_and_no_runs_state(tiny, tiny_folder, tmp_path):
    out = tmp_path / "space"
    space.main([str(out), "--model", "reviews", "--model", str(tiny_folder)])
    assert "sdk: gradio" in (card := (out / "README.md").read_text())
    assert "research and teaching only" in card
    assert not any(str(tiny_folder).encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())
    script = f"import core, demo.launch; print(core.__file__, core.load({tiny_folder.name!r}).generate()[0].text)"
    ran = subprocess.run([sys.executable, "-c", script], cwd=out, check=True, capture_output=True, text=True)
    assert ran.stdout == f"{out / 'core' / '__init__.py'} {tiny.generate()[0].text}\n"
    with pytest.raises(SystemExit, match="not empty"):
        space.main([str(out)])
