"""A model on disk: a folder of JSON and safetensors. Nothing is ever unpickled."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
import torch

from core.config import NetworkConfig
from core.network import Network
from core.storage import read_json, reading, write_atomically, write_json
from core.vocabulary import Entry, Vocabulary

FORMAT_VERSION = 1
HEADER, WEIGHTS = "model.json", "weights.safetensors"


@dataclass(frozen=True)
class Style:
    """A learned style, with counts from its training texts."""

    name: str
    length_counts: list[float]  # index 0 counts texts of one word
    tag_counts: list[int]  # in the order of TAGS


@dataclass(frozen=True)
class Run:
    """What one training run spent on these weights."""

    steps: int
    words: int
    minutes: float
    cpu_minutes: float
    validation_loss: float


@dataclass
class Checkpoint:
    network: Network
    vocabulary: Vocabulary
    styles: list[Style]
    runs: list[Run] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        """Within a run only `runs` differs between headers, so the two files agree at every moment."""
        learned = {name: weight.bfloat16() for name, weight in self.network.named_parameters()}
        tensors = {name: tensor.detach().cpu() for name, tensor in (self.network.state_dict() | learned).items()}
        write_atomically(folder / WEIGHTS, safetensors.torch.save(tensors))
        header = {
            "network": asdict(self.network.config),
            "runs": [asdict(run) for run in self.runs],
            "styles": [asdict(style) for style in self.styles],
            "vocabulary": self.vocabulary.entries,
        }
        write_json(folder / HEADER, FORMAT_VERSION, header)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        """In fp32, on the CPU."""
        with reading("model", folder), torch.random.fork_rng([]):  # building a network draws from the global stream
            header = read_json(folder / HEADER, FORMAT_VERSION)
            network = Network(NetworkConfig(**header["network"]))
            network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
            vocabulary = Vocabulary([Entry(*entry) for entry in header["vocabulary"]])
            styles = [Style(**style) for style in header["styles"]]
            if (len(vocabulary), len(styles)) != (network.config.vocabulary_size, network.config.styles):
                raise ValueError("its vocabulary or styles do not match its weights")
            return cls(network, vocabulary, styles, [Run(**run) for run in header["runs"]])
