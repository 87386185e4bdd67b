"""Networks of the kinds that people export, written from their papers, for test_import.py.

Each takes [batch, frames, bands] unless it says otherwise. Strict type checks run without PyTorch.
"""
# mypy: ignore-errors

import torch
from torch import nn
from torch.nn import functional


def conv_block(inputs, width):
    return [nn.Conv2d(inputs, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU()]


class Cnn10(nn.Module):
    """Kong et al. 2020, after its front end. With `per_frame`, their decision-level variant."""

    def __init__(self, bands, classes, widths=(64, 128, 256, 512), per_frame=False):
        super().__init__()
        self.per_frame = per_frame
        self.band_norm = nn.BatchNorm2d(bands)
        layers = []
        for inputs, width in zip((1, *widths), widths, strict=False):
            layers += [*conv_block(inputs, width), *conv_block(width, width), nn.AvgPool2d(2)]
        self.cnn = nn.Sequential(*layers)
        self.hidden, self.head = nn.Linear(width, width), nn.Linear(width, classes)
        self.attention = nn.Conv1d(width, classes, 1)

    def forward(self, x):
        x = self.band_norm(x[:, None].transpose(1, 3)).transpose(1, 3)
        x = self.cnn(x).mean(dim=3)
        if not self.per_frame:
            embedding = self.hidden(x.max(dim=2)[0] + x.mean(dim=2)).relu()
            return self.head(embedding).sigmoid(), functional.dropout(embedding, 0.5, False)
        x = functional.max_pool1d(x, 3, 1, 1) + functional.avg_pool1d(x, 3, 1, 1)
        x = self.hidden(x.transpose(1, 2)).relu()
        weights = self.attention(x.transpose(1, 2)).clamp(-10, 10).softmax(-1)
        frames = self.head(x).sigmoid()
        tags = (weights * frames.transpose(1, 2)).sum(2)
        batch, steps, classes = frames.shape
        return frames[:, :, None].repeat(1, 1, 16, 1).reshape(batch, steps * 16, classes), tags


class DynamicConv(nn.Module):
    """Nam et al. 2022: a mix of basis kernels for each band, weighted by the clip's mean."""

    def __init__(self, inputs, width, kernels=4, temperature=3):
        super().__init__()
        self.shape, self.temperature = (kernels, width), temperature
        self.basis = nn.Conv2d(inputs, kernels * width, 3, padding=1)
        hidden = max(inputs // 4, 4)
        self.attention = nn.Sequential(
            nn.Conv1d(inputs, hidden, 3, padding=1, bias=False),
            nn.BatchNorm1d(hidden),
            nn.ReLU(),
            nn.Conv1d(hidden, kernels, 1),
        )

    def forward(self, x):
        weights = (self.attention(x.mean(dim=2)) / self.temperature).softmax(1)
        y = self.basis(x)
        y = y.view(y.size(0), *self.shape, y.size(-2), y.size(-1))
        return (y * weights.unsqueeze(2).unsqueeze(3)).sum(dim=1)


class ContextGate(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = nn.Linear(width, width)

    def forward(self, x):
        return x * self.linear(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2).sigmoid()


class DynamicCrnn(nn.Module):
    """As in DCASE's code: [batch, bands, frames] to [batch, classes, frames] and tags."""

    def __init__(self, classes, widths=(8, 16, 24), pools=((2, 4), (2, 4), (1, 4))):
        super().__init__()
        layers = []
        for inputs, width, pool in zip((1, *widths), widths, pools, strict=False):
            conv = DynamicConv(inputs, width) if inputs > 1 else nn.Conv2d(1, width, 3, padding=1)
            layers += [conv, nn.BatchNorm2d(width, 1e-3), ContextGate(width), nn.AvgPool2d(pool)]
        self.cnn = nn.Sequential(*layers)
        self.gru = nn.GRU(width, 20, 2, batch_first=True, bidirectional=True)
        self.head, self.attention = nn.Linear(40, classes), nn.Linear(40, classes)

    def forward(self, x):
        x = self.cnn(x.transpose(1, 2).unsqueeze(1)).squeeze(-1).permute(0, 2, 1)
        x = self.gru(x)[0]
        frames = self.head(x).sigmoid()
        weights = self.attention(x).softmax(-1).clamp(1e-7, 1.0)
        return frames.transpose(1, 2), (frames * weights).sum(1) / weights.sum(1)


class Small(nn.Module):
    """`function(self, x)` with the given layers as attributes."""

    def __init__(self, function, **layers):
        super().__init__()
        self.function = function
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, x):
        return self.function(self, x)


def randomised(network):
    """Every value matters to the output, norms and statistics included."""
    with torch.no_grad():
        for name, tensor in network.state_dict().items():
            if name.endswith("running_var") or (tensor.dim() == 1 and name.endswith("weight")):
                tensor.uniform_(0.5, 1.5)
            elif name.endswith("running_mean"):
                tensor.uniform_(-0.3, 0.3)
            elif tensor.dim() > 1:
                tensor.mul_(2.2)
    return network.eval()
