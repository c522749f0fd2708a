"""What `python -m train` starts from, and the defaults that follow a corpus's size."""

from collections import Counter
from dataclasses import replace

import numpy as np

from core import Model
from core.checkpoint import Checkpoint
from core.config import NetworkConfig
from core.text import is_writable
from core.vocabulary import Entry, Vocabulary
from train.adapt import adapt
from train.corpus import Corpus
from train.initialise import new_checkpoint
from train.prepare import prepare
from train.presets import PRESETS
from train.reading import Row
from train.run import Budget
from train.trainer import Recipe
from train.windows import STYLE_BALANCE

FEWEST_USES = 2  # of a new word; those seen once are mostly slips and names
MOST_NEW_WORDS = 2048
SMALL_CORPUS_WORDS = 500_000  # below this, a new network is a small one
GUIDED_ABOVE = 0.3  # users' styles often rest on one rare word, which is chosen late
REHEARSED_TEXTS, REHEARSED_SHARE = 100, 0.15  # for each of the parent's other styles; of the training words, for all


def words_for(uses: Counter[str], parent: Checkpoint | None) -> list[str]:
    """All the parent's words, and then the corpus's commonest others."""
    known = parent.vocabulary if parent else Vocabulary([])
    common = (word for word, count in uses.most_common() if count >= FEWEST_USES and is_writable(word))
    new = [word for word in common if word not in known.ids]
    return known.words + new[: MOST_NEW_WORDS if parent else NetworkConfig.vocabulary_size]


def corpus_for(texts: list[Row], rehearser: Checkpoint | None, seed: int) -> Corpus:
    """A style that is not practised is forgotten, so the `rehearser` writes texts in those that the corpus lacks."""
    own = [style for style, _ in Counter(row.style for row in texts).most_common()]
    old = [style for style in rehearser.style_names if style not in own] if rehearser else []
    if not (rehearser and old):
        return prepare(texts)
    model = Model(rehearser)
    written = [
        Row(each.text, style) for style in old for each in model.generate(style=style, n=REHEARSED_TEXTS, seed=seed)
    ]
    corpus = prepare(texts + written).with_style_order(own + old)
    styles, is_old = corpus.document_styles, corpus.document_styles >= len(own)
    # Windows draws a style in proportion to this power of its weighted words.
    sizes, power = np.bincount(styles, np.diff(corpus.document_offsets) * corpus.document_weights), 1 - STYLE_BALANCE
    each = (sizes[: len(own)] ** power).sum() * REHEARSED_SHARE / (1 - REHEARSED_SHARE) / len(old)
    weights = np.where(is_old, each ** (1 / power) / sizes[styles], corpus.document_weights).astype(np.float32)
    return replace(corpus, document_weights=weights, held_out=corpus.held_out & ~is_old)


def first_checkpoint(corpus: Corpus, words: list[str], parent: Checkpoint | None, seed: int) -> Checkpoint:
    spelled = {entry.word: entry for entry in [*(parent.vocabulary.entries if parent else []), *corpus.lexicon]}
    vocabulary = Vocabulary([spelled.get(word, Entry(word, word, word)) for word in words])
    if parent is None:
        sizes = PRESETS["small"].network if len(corpus.words) < SMALL_CORPUS_WORDS else {}
        return new_checkpoint(corpus, NetworkConfig(**sizes, guided_above=GUIDED_ABOVE), seed, vocabulary)
    config = replace(parent.network.config, guided_above=GUIDED_ABOVE)
    return adapt(parent, corpus, config, seed, vocabulary)


def schedule_for(words: int, minutes: float | None, *, from_scratch: bool, seed: int) -> tuple[Budget, Recipe]:
    """A larger corpus gets larger batches and more time. Unless `minutes` is given, a small one stops sooner."""
    scale = max(words / 200_000, 1) ** 0.5
    recipe = Recipe(
        learning_rate=4e-3 if from_scratch else 1.5e-3,
        warmup_steps=50 if from_scratch else 10,
        batch_words=int(np.clip(128 * (words / 10_000) ** 0.5, 128, 2048)),
        self_conditioning_from=Recipe.self_conditioning_from if from_scratch else 0,
        every_text=True,
        keep_best=True,
        seed=seed,
    )
    passes = 60 if from_scratch else 12
    steps = max(passes * words // (recipe.batch_words * recipe.batches_per_step), 60)
    return Budget(minutes=minutes) if minutes else Budget(steps, min(6 * scale, 60)), recipe
