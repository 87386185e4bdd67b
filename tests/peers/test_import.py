"""Imported networks against ONNX Runtime, from both of PyTorch's exporters, at several lengths."""

import json
import subprocess
import warnings

import numpy as np
import onnxruntime
import pytest
import torch
from audio_networks import Cnn10, DynamicCrnn, Small, randomised
from harness import BIN
from msgpack import Unpacker
from subjects import clips
from torch import nn
from torch.nn import functional as f

BANDS, CLASSES, WINDOW = 64, 5, 100


def image(*layers, width):
    """Layers on [batch, 1, frames, bands], then a mean over the bands and scores per frame."""
    return Small(
        lambda m, x: m.head(m.body(x[:, None]).mean(3).transpose(1, 2)).sigmoid(),
        body=nn.Sequential(*layers),
        head=nn.Linear(width, CLASSES),
    )


def sequence(function, width=16, **layers):
    """`function` on [batch, frames, 16], then scores."""
    return Small(
        lambda m, x: m.head(function(m, m.stem(x))).sigmoid(),
        stem=nn.Linear(BANDS, 16),
        head=nn.Linear(width, CLASSES),
        **layers,
    )


def attend(m, x):
    batch, frames, _ = x.shape
    q, k, v = m.qkv(x).reshape(batch, frames, 3, 2, 8).permute(2, 0, 3, 1, 4)
    mixed = (q @ k.transpose(-1, -2) / 8**0.5).softmax(-1) @ v
    return m.norm(x + mixed.transpose(1, 2).reshape(batch, frames, 16))


def excite(m, x):
    return x * f.hardsigmoid(m.up(m.down(f.adaptive_avg_pool2d(x, 1)).relu()))


def scaled(x):
    low, high = x.amin((1, 2), keepdim=True), x.amax((1, 2), keepdim=True)
    return (x - low) / (high - low + 1e-8) * 2 - 1


def activations(m, x):
    parts = f.silu(x), f.hardswish(x), f.gelu(x), f.elu(x), f.softplus(x), x.tanh(), f.relu6(x * 4)
    more = f.gelu(x, approximate="tanh"), x * f.relu6(x + 3) / 6, (x.abs() + 1).log(), 1 - x
    return torch.cat([*parts, *more, 2 / (x * x + 1).sqrt(), torch.maximum(x, -x / 2)], 2)


def along_time(layer):
    return lambda m, x: getattr(m, layer)(x.transpose(1, 2)).transpose(1, 2)


def conv(*arguments, **options):
    return nn.Conv2d(*arguments, **options)


NETWORKS = {
    "Cnn10": lambda: Cnn10(BANDS, CLASSES),
    "decision-level Cnn": lambda: Cnn10(BANDS, CLASSES, (4, 8, 8, 16), per_frame=True),
    "frequency-dynamic CRNN": lambda: DynamicCrnn(CLASSES),
    "odd convolutions": lambda: image(
        conv(1, 6, (5, 3), (2, 1), (2, 0)),
        nn.LeakyReLU(0.2),
        conv(6, 9, (3, 2), padding=(2, 1), dilation=(2, 3), groups=3),
        nn.PReLU(9),
        nn.ZeroPad2d((0, 1, 2, 0)),
        conv(9, 18, 3, (1, 2), groups=9),
        conv(18, 7, (4, 2), padding="same"),
        width=7,
    ),
    "pools": lambda: image(
        conv(1, 5, 3, padding=1),
        nn.MaxPool2d(3, 2, 1),
        nn.AvgPool2d(3, 1, 1, count_include_pad=False),
        nn.AvgPool2d((3, 2), 1, (1, 0)),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.AvgPool2d((1, 3), ceil_mode=True),
        width=5,
    ),
    "norms": lambda: image(
        conv(1, 8, 3, padding=1),
        nn.GroupNorm(2, 8),
        conv(8, 4, 1),
        nn.InstanceNorm2d(4, affine=True),
        nn.LayerNorm(BANDS),
        nn.ReLU(),
        width=4,
    ),
    "squeeze and excite": lambda: image(
        conv(1, 12, 3, 2, 1),
        Small(excite, down=conv(12, 4, 1), up=conv(4, 12, 1)),
        nn.Upsample(scale_factor=(2, 1)),
        width=12,
    ),
    "bands by frames": lambda: Small(
        lambda m, x: m.head(
            m.conv(x.transpose(1, 2)[:, None]).relu().flatten(1, 2).transpose(1, 2)
        ).sigmoid(),
        conv=conv(1, 3, (8, 3), (8, 1), (0, 1)),
        head=nn.Linear(24, CLASSES),
    ),
    "activations": lambda: sequence(activations, 13 * 16),
    "attention": lambda: sequence(attend, qkv=nn.Linear(16, 48), norm=nn.LayerNorm(16)),
    "gated": lambda: sequence(lambda m, x: f.glu(x) + x[:, :, 1::2] - x.chunk(2, 2)[1], 8),
    "stacked": lambda: sequence(lambda m, x: torch.stack([x, x.relu()], 1).amax(1)),
    "min-max inside": lambda: sequence(lambda m, x: 3 * scaled(x)),
    "one direction": lambda: sequence(
        lambda m, x: m.gru(x)[0], 7, gru=nn.GRU(16, 7, batch_first=True, bias=False)
    ),
    "1-d convolutions": lambda: sequence(
        along_time("body"),
        6,
        body=nn.Sequential(
            nn.Conv1d(16, 6, 5, 2, 4, dilation=2), nn.BatchNorm1d(6), nn.MaxPool1d(2)
        ),
    ),
    "softmax tagger": lambda: Small(
        lambda m, x: m.head(x.amax(1) + x.mean(1)).softmax(1), head=nn.Linear(BANDS, CLASSES)
    ),
    "one class": lambda: Small(lambda m, x: m.head(x).sigmoid(), head=nn.Linear(BANDS, 1)),
}
# These are exported for one length.
FIXED = {
    "last state": lambda: sequence(
        lambda m, x: m.gru(x)[1].transpose(0, 1).flatten(1),
        12,
        gru=nn.GRU(16, 6, batch_first=True, bidirectional=True),
    ),
    "flattened": lambda: Small(
        lambda m, x: m.head(m.conv(x[:, None]).relu().flatten(1)).sigmoid(),
        conv=conv(1, 3, (10, 16), (10, 16)),
        head=nn.Linear(3 * 10 * 4, CLASSES),
    ),
    "pooled at one size": lambda: Small(
        lambda m, x: m.head(f.avg_pool2d(m.conv(x[:, None]), (98, 62))).flatten(1).sigmoid(),
        conv=conv(1, 4, 3),
        head=conv(4, CLASSES, 1),
    ),
    "positions": lambda: sequence(
        lambda m, x: x + m.positions, positions=nn.Parameter(torch.randn(WINDOW, 16))
    ),
}
STRIDES = {"frequency-dynamic CRNN": 4, "odd convolutions": 2, "pools": 4, "1-d convolutions": 4}


def laid_out(name, frames):
    return frames.T[None].copy() if "CRNN" in name else frames[None]


def export(name, path, dynamo):
    torch.manual_seed(1)
    network = randomised((NETWORKS | FIXED)[name]())
    example = torch.tensor(laid_out(name, np.zeros((WINDOW, BANDS), "f")))
    time = 2 if "CRNN" in name else 1
    options = dict(dynamic_axes={"x": {0: "batch", time: "frames"}})
    if dynamo:
        options = dict(dynamic_shapes=({time: torch.export.Dim.DYNAMIC},))
    if name in FIXED:
        options = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(network, (example,), path, input_names=["x"], dynamo=dynamo, **options)


def filtered(*words, stdin=None):
    return subprocess.run(
        [BIN / words[0], *words[1:]], input=stdin, stdout=subprocess.PIPE, check=True
    ).stdout


@pytest.mark.parametrize("dynamo", [False, True], ids=["TorchScript", "dynamo"])
@pytest.mark.parametrize("name", NETWORKS | FIXED)
def test_import_equals_onnx_runtime(tmp_path, name, dynamo):
    file, model, post = tmp_path / "n.onnx", tmp_path / "n.bin", tmp_path / "post"
    export(name, file, dynamo)
    filtered("crnn-model", "import", "-p", "gpvad", f"--input-frames={WINDOW}", file, model)
    description = json.loads(filtered("crnn-model", "info", "--json", model))
    assert description["fill_window"] == (name in FIXED)
    session = onnxruntime.InferenceSession(file)

    for length in [WINDOW] if name in FIXED else [WINDOW, 67, 32]:
        frames = np.random.default_rng(length).normal(0, 1, (length, BANDS)).astype("f")
        rows = [[f"{i / 50}", f"{(i + 1) / 50}", *row] for i, row in enumerate(frames)]
        rows.insert(0, ["onset", "offset", *range(BANDS)])
        text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
        mel = filtered("txt2frames", "-m", model, "-k", "log-mel", stdin=text.encode())
        post.write_bytes(filtered("crnn-fwd", "-m", model, stdin=mel))

        scores, *others = session.run(None, {"x": laid_out(name, frames)})
        scores = scores[0].T if "CRNN" in name else scores.reshape(-1, scores.shape[-1])
        assert scores.std() > 0.01
        # We give a row per whole stride, whether the network rounds its rows up or down.
        (ours,) = clips(post)
        assert len(ours) == (length // STRIDES.get(name, 1) if len(scores) > 1 else 1)
        assert len(scores) - len(ours) <= 1
        np.testing.assert_allclose(ours[: len(scores)], scores[: len(ours)], atol=1e-4, rtol=0)
        if "tags" in description["outputs"] or (others and len(scores) > 1):
            with post.open("rb") as stream:
                (tags,) = (record for record in Unpacker(stream) if record["type"] == "tags")
            np.testing.assert_allclose(np.frombuffer(tags["data"], "<f4"), others[0][0], atol=1e-4)
