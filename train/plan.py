"""What `python -m train` starts from, and the defaults that follow a corpus's size."""

from collections import Counter
from dataclasses import replace

import numpy as np

from core.checkpoint import Checkpoint
from core.config import NetworkConfig
from core.text import is_writable
from core.vocabulary import Entry, Vocabulary
from train.adapt import adapt
from train.corpus import Corpus
from train.initialise import new_checkpoint
from train.presets import PRESETS
from train.run import Budget
from train.trainer import Recipe

FEWEST_USES = 2  # of a new word; those seen once are mostly slips and names
MOST_NEW_WORDS = 2048
SMALL_CORPUS_WORDS = 500_000  # below this, a new network is a small one, and so is a step
GUIDED_ABOVE = 0.3  # users' styles often rest on one rare word, which is chosen late


def words_for(uses: Counter[str], parent: Checkpoint | None) -> list[str]:
    """All the parent's words, and then the corpus's commonest others."""
    known = parent.vocabulary if parent else Vocabulary([])
    common = (word for word, count in uses.most_common() if count >= FEWEST_USES and is_writable(word))
    new = [word for word in common if word not in known.ids]
    return known.words + new[: MOST_NEW_WORDS if parent else NetworkConfig.vocabulary_size]


def first_checkpoint(corpus: Corpus, words: list[str], parent: Checkpoint | None, seed: int) -> Checkpoint:
    spelled = {entry.word: entry for entry in [*(parent.vocabulary.entries if parent else []), *corpus.lexicon]}
    vocabulary = Vocabulary([spelled.get(word, Entry(word, word, word)) for word in words])
    sizes = PRESETS["small"].network if len(corpus.words) < SMALL_CORPUS_WORDS else {}
    config = parent.network.config if parent else NetworkConfig(**sizes)
    personalities = max(config.personalities, len(corpus.styles))
    config = replace(config, guided_above=GUIDED_ABOVE, style_words=True, personalities=personalities)
    config = replace(config, graded=False, dropout=0.0)  # the parent's suited a long run
    return (
        adapt(parent, corpus, config, seed, vocabulary) if parent else new_checkpoint(corpus, config, seed, vocabulary)
    )


def schedule_for(words: int, minutes: float | None, *, from_scratch: bool, seed: int) -> tuple[Budget, Recipe]:
    """A larger corpus gets larger batches and more time. Unless `minutes` is given, a small one stops sooner."""
    scale = max(words / 200_000, 1) ** 0.5
    recipe = Recipe(
        learning_rate=4e-3 if from_scratch else 5e-4,
        warmup_steps=50 if from_scratch else 10,
        batch_words=int(np.clip(256 * (words / 10_000) ** 0.5, 256, 1024)),
        batches_per_step=2 if words < SMALL_CORPUS_WORDS else 4,
        self_conditioning_from=Recipe.self_conditioning_from if from_scratch else 0,
        every_text=True,
        keep_best=True,
        seed=seed,
    )
    passes = 60 if from_scratch else 12
    steps = max(passes * words // (recipe.batch_words * recipe.batches_per_step), 60)
    return Budget(minutes=minutes) if minutes else Budget(steps, min(6 * scale, 60)), recipe
