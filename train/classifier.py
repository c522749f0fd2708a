"""Train a model's classifier for plug-and-play control: python -m train.classifier CORPUS --model DIR"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import trange

from core.checkpoint import Checkpoint
from core.classifier import HEADER, Classifier, Labels
from core.config import NetworkConfig
from core.errors import InputError, exit_on_bad_input
from core.plugins import Latents
from core.space import NoiseSpace, unit_scale
from train.corpus import Corpus
from train.encoders import StateSource
from train.fit import OPTION_BOUNDS, tune_process
from train.initialise import whitened
from train.noising import draw_easy_first, noised_words
from train.run import new_accelerator
from train.trainer import Recipe, Trainer
from train.windows import Batch, both_sides

# Small, because every sampling step runs it forwards and backwards.
BODY = NetworkConfig(
    architecture="text-only", personalisation="token", styles=1, blocks=3, text_width=96, head_width=16, mlp_ratio=2
)
EMBEDDING_WIDTH = 48
RECIPE = Recipe(learning_rate=6e-3, warmup_steps=30, batch_words=768, batches_per_step=2)


class ClassifierLoss(nn.Module):
    def __init__(self, classifier: Classifier, space: NoiseSpace) -> None:
        super().__init__()
        self.classifier, self.network, self.space = classifier, classifier.body, space

    def forward(self, batch: Batch, generator: torch.Generator, *, self_condition: bool) -> Tensor:
        """Nats per position. Few positions are wholly noise or wholly clean, since no update is made there."""
        rows, length = batch.words.shape
        clock = (torch.rand(rows, 1, generator=generator) ** 1.5).to(batch.words.device).where(batch.words >= 0, 1.0)
        easy_first = draw_easy_first(generator)
        _, x = noised_words(self.space, batch, clock, easy_first, generator)
        words = self.space.logits(x, clock, self.space.keys(easy_first)).softmax(-1)
        latents = Latents(x, clock, words, torch.ones_like(clock, dtype=torch.bool), easy_first)
        labels = Labels(batch.tags, batch.chart if self.classifier.brackets else None, batch.attributes)
        return -self.classifier(latents, labels).mean() / length


def fit_classifier(checkpoint: Checkpoint, corpus: Corpus, steps: int) -> tuple[Classifier, float]:
    """Also gives its validation loss."""
    torch.manual_seed(0)
    network = checkpoint.network.requires_grad_(False)
    config, space = network.config, network.word_space
    width = min(EMBEDDING_WIDTH, config.embedding_width)
    body = replace(BODY, vocabulary_size=config.vocabulary_size, noise_width=config.noise_width, embedding_width=width)
    classifier = Classifier(body, config.attributes, len(corpus.brackets) > 0)
    with torch.no_grad():
        classifier.body.word_space.log_sigmas.copy_(space.log_sigmas)
        classifier.body.embeddings.copy_(unit_scale(whitened(network.embeddings, (space.log_prior / 2).exp(), width)))
    training, validation = both_sides(corpus, checkpoint)
    states = StateSource(network, checkpoint.vocabulary)
    trainer = Trainer(ClassifierLoss(classifier, space), states, RECIPE, new_accelerator())
    for step in trange(steps, disable=None):
        trainer.step(training, step / steps)
    return classifier, trainer.validate(validation).item()


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.classifier", description="Train a control classifier.")
    parser.add_argument("corpus", type=Path, help="A folder made by python -m train.prepare.")
    parser.add_argument("--model", required=True, type=Path, help="The model's folder, where the classifier is saved.")
    parser.add_argument("--steps", type=int, default=2000, help="(%(default)s)")
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        OPTION_BOUNDS["steps"].check("--steps", options.steps)
        if (options.model / HEADER).exists():
            raise InputError(f"{options.model} already has a classifier. To replace it, delete {HEADER} there.")
        classifier, loss = fit_classifier(Checkpoint.load(options.model), Corpus.load(options.corpus), options.steps)
        classifier.save(options.model)
    print(f"validation loss {loss:.4f}")


if __name__ == "__main__":
    tune_process()
    main()
