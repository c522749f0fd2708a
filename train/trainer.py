"""One optimisation step, validation, and the state that lets a run resume."""

from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import safetensors.torch
import torch
from accelerate import Accelerator
from torch import Tensor

from core.hardware import send
from core.storage import parse_versioned, reading, versioned_json, write_atomically
from train.encoders import StateSource
from train.muon import Muon
from train.windows import WHOLE_BOOST, Batch, Windows

FORMAT_VERSION = 2  # version 1 has no checks
DECAY_SHARE = 0.5
VALIDATION_BATCHES, MOST_VALIDATION_WORDS = 16, 2048  # the second is for each batch


@dataclass(frozen=True, kw_only=True)
class Recipe:
    optimiser: Literal["muon", "adamw"] = "muon"  # for the blocks' matrices; the rest always take AdamW
    learning_rate: float = 3e-3
    weight_decay: float = 0.05  # Muon's
    warmup_steps: int = 100
    batch_words: int = 2048
    batches_per_step: int = 4  # over all processes; each batch has its own length
    self_conditioning_from: float = 0.35  # it costs an extra pass, and teaches little while predictions are poor
    every_text: bool = False  # see Windows
    whole_boost: float = WHOLE_BOOST  # how many times a text counts if it is short enough to be written whole
    focused: bool = False  # whether more texts are noised to the clocks at which words are decided
    keep_best: bool = False  # on validation, in place of the last weights; the run ends once that stops improving
    seed: int = 0
    compiled: bool = False


class Check(NamedTuple):
    step: int
    training_loss: float  # the mean since the check before
    validation_loss: float


@dataclass
class Progress:
    steps: int = 0
    words: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0  # summed over processes
    self_conditioning: bool = False  # once on, it stays on
    checks: list[Check] = field(default_factory=list)
    overfitting: bool = False

    @classmethod
    def load(cls, path: Path) -> "Progress":
        with reading("training state", path), safetensors.safe_open(path, "pt") as file:
            progress = cls(**parse_versioned(file.metadata()["progress"], FORMAT_VERSION, path))
            progress.checks = [Check(*check) for check in progress.checks]
        return progress


class Trainer:
    def __init__(self, loss: Any, states: StateSource, recipe: Recipe, accelerator: Accelerator) -> None:
        """`loss` is a module that scores a batch. Its parameters are trained, and its `network` holds most of them."""
        self.network = network = loss.network
        self.states, self.recipe, self.accelerator = states, recipe, accelerator
        self.progress = Progress()
        self.loss = accelerator.prepare(loss)
        matrices = [layer.weight for layer in network.blocks.modules() if isinstance(layer, torch.nn.Linear)]
        tables = [network.embeddings, network.style_table]  # of unit scale, so they need larger steps
        tables += network.word_space.parameters()
        placed = set(map(id, matrices + tables))
        rest = [weight for weight in loss.parameters() if weight.requires_grad and id(weight) not in placed]
        groups: list[dict[str, Any]] = [{"params": rest}, {"params": tables, "lr": 3 * recipe.learning_rate}]
        self.optimisers = [
            Muon(matrices, recipe.learning_rate, recipe.weight_decay)
            if recipe.optimiser == "muon"
            else torch.optim.AdamW(matrices, recipe.learning_rate, fused=True),
            torch.optim.AdamW(groups, recipe.learning_rate, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
        ]
        self.rates = [(group, group["lr"]) for optimiser in self.optimisers for group in optimiser.param_groups]

    def step(self, windows: Windows, spent: float) -> Tensor:
        """Returns the loss. `spent` is the share of the budget used so far."""
        recipe, accelerator, progress = self.recipe, self.accelerator, self.progress
        scale = min((progress.steps + 1) / recipe.warmup_steps, 1, (1 - spent) / DECAY_SHARE)
        for group, peak in self.rates:
            group["lr"] = peak * scale
        # Seeded by the step, so that a resumed run draws what an unbroken one would.
        rng = np.random.default_rng([recipe.seed, progress.steps, accelerator.process_index])
        total = torch.zeros((), device=accelerator.device)
        progress.self_conditioning |= spent >= recipe.self_conditioning_from
        batches = max(1, recipe.batches_per_step // accelerator.num_processes)
        for index in range(batches):
            with nullcontext() if index == batches - 1 else accelerator.no_sync(self.loss):
                # In turn rather than at random, so that no process waits for another's extra pass.
                self_condition = progress.self_conditioning and (progress.steps + index) % 2 == 0
                loss, words = self._score(windows, recipe.batch_words, rng, self_condition=self_condition)
                accelerator.backward(loss.sum() / batches)
            total += loss.detach().sum()
            progress.words += words * accelerator.num_processes
        accelerator.clip_grad_norm_(self.loss.parameters(), 1.0)
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        progress.steps += 1
        return total / batches

    @torch.no_grad()
    def validate(self, windows: Windows) -> Tensor:
        """The same texts, clocks and noise every time."""
        rng, self_condition = np.random.default_rng(0), self.progress.self_conditioning
        score = partial(self._score, windows, min(self.recipe.batch_words, MOST_VALIDATION_WORDS), rng)
        self.loss.eval()
        with torch.compiler.set_stance("force_eager"):  # compiling for so few batches would only cost time
            losses = [score(self_condition=self_condition)[0] for _ in range(VALIDATION_BATCHES)]
        self.loss.train()
        return torch.stack(losses).mean(0)

    def _score(
        self, windows: Windows, words: int, rng: np.random.Generator, *, self_condition: bool
    ) -> tuple[Tensor, int]:
        drawn, device = self.states.add_to(windows.draw(words, rng)), self.accelerator.device
        batch = Batch._make(part if part is None else send(part, device) for part in drawn)
        generator = torch.Generator().manual_seed(int(rng.integers(2**31)))
        return self.loss(batch, generator, self_condition=self_condition), batch.words.numel()

    def save(self, path: Path) -> None:
        """One file, so that weights, optimisers and progress can never be out of step."""
        tensors = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
        progress = versioned_json(FORMAT_VERSION, asdict(self.progress))
        write_atomically(path, safetensors.torch.save(tensors, {"progress": progress}))

    def restore(self, path: Path) -> None:
        weights: dict[str, Tensor] = {}
        states: list[dict[int, dict[str, Tensor]]] = [{} for _ in self.optimisers]
        self.progress = Progress.load(path)
        with reading("training state", path), safetensors.safe_open(path, "pt") as file:
            for key in file.keys():  # noqa: SIM118 (not a dict)
                owner, *index, name = key.split("/")
                target = weights if owner == "network" else states[int(owner)].setdefault(int(index[0]), {})
                target[name] = file.get_tensor(key)
            self.network.load_state_dict(weights)
            for optimiser, state in zip(self.optimisers, states, strict=True):
                optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        groups = [group for optimiser in self.optimisers for group in optimiser.param_groups]
        self.rates = [(group, peak) for group, (_, peak) in zip(groups, self.rates, strict=True)]
