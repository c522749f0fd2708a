"""Accuracy and fluency on the control tasks: Diffusion-LEF's Tables 1 and 3."""

import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from tqdm import tqdm

from core import Model, Request
from train.control_tasks import Target
from train.judges import LanguageJudge
from train.report import Scores
from train.tagging import load_tagger

FLUENCY_TEXTS = 200  # the judge costs more than writing does


def _fluency(judge: LanguageJudge, texts: Sequence[str]) -> float:
    return judge.perplexity(random.Random(0).sample(texts, min(FLUENCY_TEXTS, len(texts))))


def control_scores(
    models: Mapping[str, Model],
    request: Request,
    tasks: Mapping[str, Sequence[Target]],
    real: Sequence[str],
    judge: LanguageJudge,
) -> Iterator[Scores]:
    """`request.n` texts for each target."""
    for task, targets in tasks.items():
        for name, model in models.items():
            texts, accuracies, seconds = [], [], 0.0
            for number, target in enumerate(tqdm(targets, task, disable=None)):
                started = time.perf_counter()
                own = replace(request, seed=(request.seed + number) % 2**32, **target.settings)
                written = [sample.text for sample in model.stream(own)]
                seconds += time.perf_counter() - started
                accuracies.append(fmean(map(target.score, load_tagger().pipe(written))))
                texts += written
            row: Scores = {"task": task, "model": name, "targets": len(targets), "accuracy": 100 * fmean(accuracies)}
            own_scores = [target.own_score for target in targets if target.own_score is not None]
            if own_scores:
                row["own sentences"] = 100 * fmean(own_scores)
            if task == "spans" and any(own_scores):  # the rest ask for what the judge does not see even where it is
                fair = [accuracy for accuracy, own in zip(accuracies, own_scores, strict=True) if own]
                row |= {
                    "targets": f"{len(fair)} of {len(targets)}",
                    "accuracy": 100 * fmean(fair),
                    "on all": row["accuracy"],
                }
            yield row | {"Ppl": _fluency(judge, texts), "texts a second": len(texts) / seconds}
    yield {"task": "real text", "Ppl": _fluency(judge, real)}
