"""Any of our models as a PyTorch module, built from the model file's own description.

network = twin.load("mpr.bin").eval()
outputs = network(network.scale(log_mel))    # [clips, frames, bands] to logits by output name
posteriors = outputs["frames"].sigmoid()
tags = twin.tags(posteriors, outputs["attention"], network.description["pooling"])
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgpack
import torch
from harness import BIN
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

if TYPE_CHECKING:  # strict type checks run without PyTorch

    class Module:
        def __getattr__(self, name: str) -> Any: ...
        def __call__(self, *arguments: Any) -> Any: ...

else:
    Module = nn.Module

Description = dict[str, Any]  # the maps of sedpipe-model(5)
NORM_EPSILON = 1e-3

# Between nodes, values are [clips, channels, frames, bands].


def as_vectors(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).flatten(2)


def as_image(vectors: Tensor) -> Tensor:
    return vectors.unsqueeze(2).permute(0, 3, 1, 2)


class Conv(Module):
    def __init__(self, node: Description, channels: int) -> None:
        super().__init__()
        width = node["width"]
        self.node = node
        self.conv = nn.Conv2d(channels, width, 3, padding=1)
        # Layer norm uses only its weight and bias.
        self.norm = nn.BatchNorm2d(
            width, NORM_EPSILON, momentum=0.99, track_running_stats=node["norm"] == "batch"
        )
        self.gate = nn.Conv2d(width, width, 1) if node["activation"] == "glu" else None

    def tensors(self) -> dict[str, Tensor]:
        named = {"weight": self.conv.weight, "bias": self.conv.bias}
        named |= {"norm_weight": self.norm.weight, "norm_bias": self.norm.bias}
        if self.node["norm"] == "batch":
            named |= {"running_mean": self.norm.running_mean, "running_var": self.norm.running_var}
        if self.gate:
            named |= {"gate_weight": self.gate.weight, "gate_bias": self.gate.bias}
        return named

    def normalise(self, x: Tensor) -> Tensor:
        if self.node["norm"] == "batch":
            return self.norm(x)
        shape = int(x.shape[3]), self.node["width"]
        weight, bias = self.norm.weight.expand(shape), self.norm.bias.expand(shape)
        frames = functional.layer_norm(x.permute(0, 2, 3, 1), shape, weight, bias, NORM_EPSILON)
        return frames.permute(0, 3, 1, 2)

    def forward(self, x: Tensor, shortcut: Tensor | None = None) -> Tensor:
        x = self.normalise(self.conv(x))
        if shortcut is not None:
            x = x + shortcut
        x = self.gate(x) * x.sigmoid() if self.gate else x.relu()
        x = functional.dropout(x, self.node["dropout"], self.training)
        pool = self.node["pool_time"], self.node["pool_bands"]
        return x if pool == (1, 1) else functional.avg_pool2d(x, pool)


class Gru(Module):
    def __init__(self, node: Description, inputs: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, node["width"], batch_first=True, bidirectional=True)

    def tensors(self) -> dict[str, Tensor]:
        return {name.replace("_l0", ""): value for name, value in self.gru.named_parameters()}

    def forward(self, x: Tensor) -> Tensor:
        return as_image(self.gru(as_vectors(x))[0])


class Dense(Module):
    def __init__(self, node: Description, inputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, node["width"])
        self.relu = node["activation"] == "relu"

    def tensors(self) -> dict[str, Tensor]:
        return dict(self.linear.named_parameters())

    def forward(self, x: Tensor) -> Tensor:
        x = as_image(self.linear(as_vectors(x)))
        return x.relu() if self.relu else x


class ReverseGradient(Module):
    def forward(self, x: Tensor) -> Tensor:
        return 2 * x.detach() - x


def build(node: Description, bands: int, channels: int) -> tuple[Module, int, int]:
    """A node's layer, with the bands and channels that it gives."""
    match node["op"]:
        case "conv":
            return Conv(node, channels), bands // node["pool_bands"], node["width"]
        case "gru":
            return Gru(node, bands * channels), 1, 2 * node["width"]
        case "dense":
            return Dense(node, bands * channels), 1, node["width"]
        case "dropout":
            return nn.Dropout(node["dropout"]), bands, channels
        case "reverse_gradient":
            return ReverseGradient(), bands, channels
    raise ValueError(f"unknown layer {node['op']}")


class Twin(Module):
    """Starts with PyTorch's default values. In eval mode, training-only nodes are left out."""

    def __init__(self, description: Description) -> None:
        super().__init__()
        self.description = description
        first, *self.nodes = description["nodes"]
        self.layers = nn.ModuleList()
        shapes = {first["name"]: (description["front_end"]["bands"], 1)}
        for node in self.nodes:
            layer, bands, channels = build(node, *shapes[node["input"]])
            shapes[node["name"]] = bands, channels
            self.layers.append(layer)

    def tensors(self) -> dict[str, Tensor]:
        """Parameters and statistics by our names. Gate weights have two more axes, of size 1."""
        return {
            f"{node['name']}.{name}": tensor
            for node, layer in zip(self.nodes, self.layers, strict=True)
            if hasattr(layer, "tensors")
            for name, tensor in layer.tensors().items()
        }

    def scale(self, log_mel: Tensor) -> Tensor:
        scaling = self.description["scaling"]
        if scaling["kind"] == "minmax":
            low, high = log_mel.amin((1, 2), keepdim=True), log_mel.amax((1, 2), keepdim=True)
            return (log_mel - low) / (high - low + 1e-8)
        offset = scaling["offset_db"]
        if scaling["kind"] == "level":
            offset = log_mel.mean((1, 2), keepdim=True).clamp(min=offset)
        return (log_mel - offset) / scaling["range_db"]

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        """Scaled [clips, frames, bands] to [clips, frames / stride, width] per output."""
        values = {self.description["nodes"][0]["name"]: features.unsqueeze(1)}
        for node, layer in zip(self.nodes, self.layers, strict=True):
            if self.training or not node.get("training_only"):
                sources = [values[node[key]] for key in ("input", "shortcut") if key in node]
                values[node["name"]] = layer(*sources)
        outputs = self.description["outputs"].items()
        return {output: as_vectors(values[name]) for output, name in outputs if name in values}


def tags(posteriors: Tensor, attention: Tensor, pooling: str = "attention") -> Tensor:
    """[clips, frames, classes] to [clips, classes]; `attention` holds logits."""
    if pooling == "mean":
        return posteriors.mean(1)
    weights = attention.softmax(2).clamp(1e-7, 1) if pooling == "attention" else posteriors
    return (weights * posteriors).sum(1) / weights.sum(1)


def load(path: Path | str) -> Twin:
    description = msgpack.unpackb(Path(path).read_bytes())
    stored = description.pop("tensors")
    del description["checksum"]
    network = Twin(description)
    with torch.no_grad():
        for name, tensor in network.tensors().items():
            values = torch.frombuffer(bytearray(stored[name]["data"]), dtype=torch.float32)
            tensor.copy_(values.view(tensor.shape))
    return network


def save(network: Twin, path: Path | str) -> None:
    tensors = {
        name: (tensor.flatten(1) if name.endswith("gate_weight") else tensor).detach().contiguous()
        for name, tensor in network.tensors().items()
    }
    with tempfile.NamedTemporaryFile() as file:
        save_file(tensors, file.name, {"sedpipe": json.dumps(network.description)})
        subprocess.run([BIN / "crnn-model", "import", file.name, path], check=True)


def describe(*options: str) -> Description:
    """The description of the model that `crnn-model new OPTIONS` makes."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([BIN / "crnn-model", "new", *options, f"{folder}/new.bin"], check=True)
        description: Description = load(f"{folder}/new.bin").description
    return description


def randomised(description: Description, seed: int = 0) -> Twin:
    """A network whose every value matters to its output, norms and statistics included."""
    torch.manual_seed(seed)
    network = Twin(description)
    with torch.no_grad():
        for name, tensor in network.tensors().items():
            if name.endswith(("norm_weight", "running_var")):
                tensor.uniform_(0.5, 1.5)
            elif name.endswith(("norm_bias", "running_mean")):
                tensor.uniform_(-0.3, 0.3)
            elif tensor.dim() > 1:
                tensor.mul_(2.5)  # keeps the signal from fading with depth
    return network
