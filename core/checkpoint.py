"""A model on disk: a folder of JSON and safetensors. Nothing is ever unpickled."""

from collections.abc import Container, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from core.config import NetworkConfig
from core.content import Attribute
from core.network import Network
from core.storage import read_json, reading, write_atomically, write_json
from core.vocabulary import Entry, Vocabulary

# Version 1 lacks the attributes, and 4 the corrections to endings. Settings that one lacks have defaults that suit it.
FORMAT_VERSION = 5
HEADER, WEIGHTS = "model.json", "weights.safetensors"
SCALE = ".scale"  # a matrix stored in int8 has its rows' scales under its own name plus this
SMALLEST_QUANTISED = 16_384


@dataclass(frozen=True)
class Style:
    """A learned style, with counts from its training texts."""

    name: str
    length_counts: Sequence[float]  # index 0 counts texts of one word
    tag_counts: list[int]  # in the order of TAGS


@dataclass(frozen=True)
class Run:
    """What one training run spent on these weights."""

    steps: int
    words: int
    minutes: float
    cpu_minutes: float
    validation_loss: float


def _quantised(name: str, weight: Tensor) -> dict[str, Tensor]:
    scale = weight.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
    return {name: (weight / scale).round().to(torch.int8), name + SCALE: scale}


def save_weights(module: nn.Module, path: Path, *, int8: bool) -> None:
    learned: dict[str, Tensor] = {}
    for name, weight in module.named_parameters():
        large = weight.ndim == 2 and weight.numel() >= SMALLEST_QUANTISED
        learned |= _quantised(name, weight) if int8 and large else {name: weight.bfloat16()}
    tensors = {name: tensor.detach().cpu() for name, tensor in (module.state_dict() | learned).items()}
    write_atomically(path, safetensors.torch.save(tensors))


def load_weights(module: nn.Module, path: Path, optional: Container[str] = ()) -> None:
    """An `optional` weight that the file lacks stays as it is."""
    stored = safetensors.torch.load_file(path)
    restored = {
        name: tensor * stored[name + SCALE] if tensor.dtype == torch.int8 else tensor
        for name, tensor in stored.items()
        if not name.endswith(SCALE)
    }
    module.load_state_dict({name: weight for name, weight in module.named_parameters() if name in optional} | restored)


@dataclass
class Checkpoint:
    network: Network
    vocabulary: Vocabulary
    styles: list[Style]
    runs: list[Run] = field(default_factory=list)
    attributes: list[Attribute] = field(default_factory=list)

    @property
    def style_names(self) -> list[str]:
        return [style.name for style in self.styles]

    def save(self, folder: Path, *, int8: bool = False) -> None:
        """Within a run only `runs` differs between headers, so the two files agree at every moment."""
        save_weights(self.network, folder / WEIGHTS, int8=int8)
        header = {
            "network": asdict(self.network.config),
            "runs": [asdict(run) for run in self.runs],
            "styles": [asdict(style) for style in self.styles],
            "attributes": self.attributes,
            "vocabulary": self.vocabulary.entries,
        }
        write_json(folder / HEADER, FORMAT_VERSION, header)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        """In fp32, on the CPU."""
        with reading("model", folder), torch.random.fork_rng([]):  # building a network draws from the global stream
            header = read_json(folder / HEADER, FORMAT_VERSION)
            network = Network(NetworkConfig(**header["network"]))
            load_weights(network, folder / WEIGHTS, optional=["corrections.endings"])
            vocabulary = Vocabulary([Entry(*entry) for entry in header["vocabulary"]])
            styles = [Style(**style) for style in header["styles"]]
            attributes = [Attribute(*attribute) for attribute in header.get("attributes", [])]
            sizes = network.config.vocabulary_size, network.config.styles, network.config.attributes
            if (len(vocabulary), len(styles), len(attributes)) != sizes:
                raise ValueError("its vocabulary, styles or attributes do not match its weights")
            return cls(network, vocabulary, styles, [Run(**run) for run in header["runs"]], attributes)
