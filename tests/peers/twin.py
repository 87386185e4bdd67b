"""A model that we train, unless frequency-dynamic, as a PyTorch module, from its own description.

network = twin.load("mpr.bin").eval()
outputs = network(network.scale(log_mel))    # [clips, frames, bands] to logits by output name
posteriors = outputs["frames"].sigmoid()
tags = twin.tags(posteriors, outputs["attention"], network.description["pooling"])
"""

import json
import subprocess
import tempfile
from collections.abc import Callable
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

# Between nodes, images are [clips, channels, frames, bands] and sequences [clips, frames, width].


def as_vectors(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).flatten(2) if x.dim() == 4 else x


class Function(Module):
    def __init__(self, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.function(*inputs)


class FrameNorm(Module):
    """Layer norm over a frame's bands and channels, with a weight and bias per channel."""

    def __init__(self, channels: int, epsilon: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))
        self.epsilon = epsilon

    def forward(self, x: Tensor) -> Tensor:
        shape = int(x.shape[3]), int(x.shape[1])
        weight, bias = self.weight.expand(shape), self.bias.expand(shape)
        frames = functional.layer_norm(x.permute(0, 2, 3, 1), shape, weight, bias, self.epsilon)
        return frames.permute(0, 3, 1, 2)


FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "relu": lambda x: x.relu(),
    "sigmoid": torch.sigmoid,
    "add": torch.add,
    "multiply": torch.mul,
    "reshape": as_vectors,
    "reverse_gradient": lambda x: 2 * x.detach() - x,
}


def build(node: Description, x: Tensor) -> Any:
    """The layer for a node whose first input is like `x`. Only ops that we train are known."""

    def pair(first: str, second: str, default: int = 1) -> tuple[int, int]:
        return node.get(first, default), node.get(second, default)

    kernel, stride = pair("kernel_height", "kernel_width"), pair("stride_height", "stride_width")
    epsilon = node.get("epsilon", 1e-5)
    match node["op"]:
        case "conv":
            padding = pair("pad_top", "pad_left", 0)
            groups = node.get("groups", 1)
            if padding != pair("pad_bottom", "pad_right", 0):
                assert (kernel, padding, stride) == ((2, 3), (1, 1), (1, 1))
                causal = nn.Conv2d(x.shape[1], node["width"], kernel, 1, padding, groups=groups)
                causal.register_forward_hook(lambda layer, inputs, y: y[:, :, :-1])
                return causal
            return nn.Conv2d(x.shape[1], node["width"], kernel, stride, padding, groups=groups)
        case "dense" if x.dim() == 4:
            return nn.Conv2d(x.shape[1], node["width"], 1)
        case "dense":
            return nn.Linear(x.shape[2], node["width"])
        case "gru":
            both = node.get("direction", "both") == "both"
            return nn.GRU(x.shape[2], node["width"], batch_first=True, bidirectional=both)
        case "batch_norm":
            return nn.BatchNorm2d(x.shape[1], epsilon, momentum=0.99)
        case "layer_norm":
            return FrameNorm(x.shape[1], epsilon)
        case "average_pool":
            return nn.AvgPool2d(kernel, stride)
        case "dropout":
            return nn.Dropout(node.get("share", 0))
    return Function(FUNCTIONS[node["op"]])


def apply(layer: Module, inputs: list[Tensor]) -> Tensor:
    return layer(*inputs)[0] if isinstance(layer, nn.GRU) else layer(*inputs)


class Twin(Module):
    """Starts with PyTorch's default values. In eval mode, training-only nodes are left out."""

    def __init__(self, description: Description) -> None:
        super().__init__()
        self.description = description
        first, *self.nodes = description["nodes"]
        self.layers = nn.ModuleDict()
        values = {first["name"]: torch.zeros(1, 1, 16, description["front_end"]["bands"])}
        for node in self.nodes:
            inputs = [values[name] for name in node["inputs"]]
            layer = self.layers[node["name"]] = build(node, inputs[0])
            with torch.no_grad():
                values[node["name"]] = apply(layer.eval(), inputs)
        self.train()

    def tensors(self) -> dict[str, Tensor]:
        """Parameters and statistics by our names. A dense layer on an image has two more axes."""
        return {
            name.replace("_l0", ""): tensor
            for name, tensor in self.layers.state_dict(keep_vars=True).items()
            if not name.endswith("num_batches_tracked")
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
        for node in self.nodes:
            if self.training or not node.get("training_only"):
                inputs = [values[name] for name in node["inputs"]]
                values[node["name"]] = apply(self.layers[node["name"]], inputs)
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
    dense = {f"{node['name']}.weight" for node in network.nodes if node["op"] == "dense"}
    tensors = {
        name: (tensor.flatten(1) if name in dense else tensor).detach().contiguous()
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
            if name.endswith(("_norm.weight", "running_var")):
                tensor.uniform_(0.5, 1.5)
            elif name.endswith(("_norm.bias", "running_mean")):
                tensor.uniform_(-0.3, 0.3)
            elif tensor.dim() > 1:
                tensor.mul_(2.5)  # keeps the signal from fading with depth
    return network
