"""The model card that a run leaves beside its weights."""

from core.checkpoint import Checkpoint


def model_card(checkpoint: Checkpoint, name: str) -> str:
    parameters = sum(weight.numel() for weight in checkpoint.network.parameters())
    runs = "\n".join(
        f"| {run.steps:,} | {run.words:,} | {run.minutes} | {run.cpu_minutes} | {run.validation_loss} |"
        for run in checkpoint.runs
    )
    return f"""# {name}

An STDiff text diffusion model for Syntax Diffusion Lab, with {parameters:,} parameters and a vocabulary of
{len(checkpoint.vocabulary):,} words. Styles: {", ".join(style.name for style in checkpoint.styles)}.

| steps | words | minutes | CPU minutes | validation loss |
| --- | --- | --- | --- | --- |
{runs}

Before you share it, add its corpus, that corpus's terms, and the output of `python -m train.evaluate`.
"""
