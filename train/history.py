"""A run's losses, as a table and a plot."""

import io
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from core.storage import write_atomically
from train.trainer import Check

TABLE, PLOT = "losses.csv", "losses.png"


def write_history(checks: Sequence[Check], kept_step: int, folder: Path) -> None:
    lines = [Check._fields, *checks]
    write_atomically(folder / TABLE, "".join(",".join(map(str, line)) + "\n" for line in lines).encode())
    if not find_spec("matplotlib"):  # a GPU host may have little but torch
        return
    from matplotlib.figure import Figure

    figure, (steps, training, validation) = Figure((6, 3.2), layout="constrained"), zip(*checks, strict=True)
    axes = figure.add_subplot(xlabel="step", ylabel="nats per position, tags and words")
    axes.plot(steps, training, ".--", color="#0072b2", label="training")
    axes.plot(steps, validation, ".-", color="#d55e00", label="validation")
    axes.axvline(kept_step, color="grey", linestyle=":", label="weights kept")
    axes.legend()
    figure.savefig(picture := io.BytesIO(), format="png", dpi=110)
    write_atomically(folder / PLOT, picture.getvalue())
