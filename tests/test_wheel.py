import os
import shutil
import subprocess
import sys

from core.loading import shipped_models


def test_the_wheel_works_outside_the_checkout(pytestconfig, tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    for package in ("core", "train", "demo"):
        shutil.copytree(pytestconfig.rootpath / package, source / package)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(pytestconfig.rootpath / name, source)
    flags = [
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--disable-pip-version-check",
        "--no-compile",
        "--target",
        installed,
    ]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, source], check=True)

    def output(*command):
        environment = os.environ | {"PYTHONPATH": str(installed)}
        return subprocess.check_output([sys.executable, *command], cwd=tmp_path, env=environment, text=True)

    assert sorted(path.name for path in (installed / "core" / "pretrained").iterdir()) == shipped_models()
    assert output("-m", "core", "-n", "1", "--template", "the soup was _ .").startswith("The soup was")
    assert "usage: syntaxlab" in output(installed / "bin" / "syntaxlab", "--help")
    output("-m", "demo.space", "space", "--model", "e2e")
    assert (tmp_path / "space" / "demo" / "assets" / "player.css").exists()
