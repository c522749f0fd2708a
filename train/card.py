"""The model card that a run leaves beside its weights."""

from core.checkpoint import Checkpoint
from core.config import KINDS


def model_card(checkpoint: Checkpoint, name: str, terms: str = "") -> str:
    inherited = f"## Terms\n\nIt was started from another model, whose terms hold for it too: {terms}\n\n" * bool(terms)
    parameters = sum(weight.numel() for weight in checkpoint.network.parameters())
    runs = "\n".join(
        f"| {run.steps:,} | {run.words:,} | {run.minutes} | {run.cpu_minutes} | {run.validation_loss} |"
        for run in checkpoint.runs
    )
    kinds = ", ".join(f"`{getattr(checkpoint.network.config, kind)}` {kind.replace('_', ' ')}" for kind in KINDS)
    return f"""# {name}

A text diffusion model for Syntax Diffusion Lab, with {parameters:,} parameters and a vocabulary of
{len(checkpoint.vocabulary):,} words. Styles: {", ".join(style.name for style in checkpoint.styles)}.
Its kind: {kinds}.

{inherited}## Training

| steps | words | minutes | CPU minutes | validation loss |
| --- | --- | --- | --- | --- |
{runs}

Before you share it, add its corpus, that corpus's terms under the heading `## Terms`, and
the output of `python -m train.evaluate`.
"""
