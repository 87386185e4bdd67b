"""crnn-fwd against the PyTorch twin, on architectures other than the baseline's."""

import os
import subprocess

import numpy as np
import pytest
import soundfile
import torch
import twin
from harness import BIN, REPO
from msgpack import Unpacker
from subjects import clips


def conv(name, source, width, norm, activation, pool=(1, 1), shortcut=None):
    """A block's nodes, of which the last is called `name`."""
    nodes = []

    def add(part, op, *inputs, **attributes):
        nodes.append(dict(name=f"{name}_{part}", op=op, inputs=list(inputs), **attributes))
        return nodes[-1]["name"]

    window = dict(kernel_height=3, kernel_width=3, pad_top=1, pad_bottom=1, pad_left=1, pad_right=1)
    x = add("conv", "conv", source, width=width, **window)
    x = add("norm", f"{norm}_norm", x, epsilon=1e-3, **({"axis": 1} if norm == "layer" else {}))
    if shortcut:
        x = add("sum", "add", x, shortcut)
    if activation == "glu":
        x = add("glu", "multiply", add("gate", "dense", x, width=width), add("s", "sigmoid", x))
    else:
        x = add("relu", "relu", x)
    x = add("dropout", "dropout", x, share=0.3)
    if pool != (1, 1):
        sides = dict(zip(("height", "width"), pool, strict=True))
        window = {f"{key}_{side}": sides[side] for key in ("kernel", "stride") for side in sides}
        add("pool", "average_pool", x, **window)
    nodes[-1]["name"] = name
    return nodes


def vectors(name, source):
    return dict(name=name, op="reshape", inputs=[source], shape=[0, -1])


def dense(name, source, width):
    return dict(name=name, op="dense", inputs=[source], width=width)


def odd(bands, nodes, embedding, **settings):
    description = twin.describe("--classes", "a,b,c")
    description["front_end"]["bands"] = bands
    last = nodes[-1]["name"]
    heads = [dense("frames", last, 3), dense("attention", last, 3)]
    description["nodes"] = [description["nodes"][0], *nodes, *heads]
    description["outputs"]["embedding"] = embedding
    return description | settings


def ragged():
    """Odd band counts, widths that are no power of two, several bands into the GRU."""
    nodes = [
        *conv("a", "input", 48, "layer", "relu", (2, 2)),
        *conv("b", "a", 80, "batch", "glu", (1, 2)),
        *conv("c", "b", 80, "layer", "glu", (2, 1), shortcut="b"),
        *conv("d", "c", 16, "batch", "relu", (1, 2)),
        vectors("v", "d"),
        dict(name="g", op="gru", inputs=["v"], width=48),
    ]
    return odd(43, nodes, "d", scaling=dict(kind="level", offset_db=-30.0, range_db=20.0))


def shallow():
    """No pooling at first, no GRU, a hidden dense layer."""
    nodes = [
        *conv("a", "input", 16, "batch", "relu"),
        *conv("b", "a", 16, "batch", "glu", (2, 2), shortcut="a"),
        vectors("v", "b"),
        dense("h", "v", 37),
        dict(name="r", op="relu", inputs=["h"]),
    ]
    scaling = dict(kind="fixed", offset_db=-10.0, range_db=30.0)
    return odd(7, nodes, "b", scaling=scaling, pooling="linear-softmax")


def causal():
    """A forward GRU, after convolutions of which the last two lack the next row."""
    nodes = [
        *conv("a", "input", 16, "batch", "glu", (2, 2)),
        *conv("b", "a", 32, "batch", "glu", (2, 2)),
        *conv("c", "b", 32, "layer", "relu", (1, 2), shortcut="b"),
        vectors("v", "c"),
        dict(name="g", op="gru", inputs=["v"], width=32, direction="forward"),
    ]
    for node in nodes:
        if node["name"] in ("b_conv", "c_conv"):
            node.update(kernel_height=2, pad_bottom=0)
    scaling = dict(kind="fixed", offset_db=-10.0, range_db=30.0)
    return odd(43, nodes, "c", scaling=scaling, causal=True)


ARCHITECTURES = {
    "causal": causal,
    "dacrnn": lambda: twin.describe("-a", "dacrnn", "-p", "dacrnn"),
    "dacrnn on dcase features": lambda: twin.describe("-a", "dacrnn"),
    "tiny": lambda: twin.describe("-a", "tiny") | {"pooling": "mean"},
    "ragged": ragged,
    "shallow": shallow,
}


def run(*words, out, **variables):
    with out.open("wb") as file:
        environment = os.environ | variables
        subprocess.run([BIN / words[0], *words[1:]], stdout=file, env=environment, check=True)


@pytest.mark.parametrize("kernel", ["", "portable"])
@pytest.mark.parametrize("seconds", [10, 3.3, 0.1])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_forward_equals_twin(tmp_path, architecture, seconds, kernel):
    description = ARCHITECTURES[architecture]() | {"fill_window": False}
    network = twin.randomised(description).eval()
    model, audio, mel, post = (tmp_path / name for name in ("m.bin", "a.wav", "mel", "post"))
    twin.save(network, model)
    rate = description["front_end"]["rate"]
    times = np.arange(round(seconds * rate)) / rate
    noise = np.random.default_rng(1).normal(0, 0.01, len(times))
    soundfile.write(audio, 0.3 * np.sin(1500 * times**2) * np.sin(5 * times) + noise, rate)

    run("wav2mel", "-m", model, audio, out=mel)
    run("crnn-fwd", "-m", model, mel, out=post, **({"SEDPIPE_KERNEL": kernel} if kernel else {}))

    with torch.no_grad():
        outputs = network(network.scale(torch.tensor(clips(mel)[0])[None]))
    posteriors = outputs["frames"].sigmoid()
    tags = twin.tags(posteriors, outputs["attention"], description["pooling"])
    assert posteriors.std() > 0.02
    np.testing.assert_allclose(clips(post)[0], posteriors[0], atol=1e-4, rtol=0)
    with post.open("rb") as file:
        (record,) = (record for record in Unpacker(file) if record["type"] == "tags")
    np.testing.assert_allclose(np.frombuffer(record["data"], "<f4"), tags[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("precision, bound", [("fp32", 1e-4), ("fast", 0.05)])
def test_shipped_model_equals_twin(tmp_path, precision, bound):
    model, audio, mel, post = REPO / "models/mpr.bin", *(tmp_path / n for n in ("a.wav", "m", "p"))
    network = twin.load(model).eval()
    times = np.arange((network.description["window"] - 1) * 256) / 16000
    noise = np.random.default_rng(2).normal(0, 0.003, len(times))
    soundfile.write(audio, 0.2 * np.sin(12000 * times) * (times % 1 < 0.4) + noise, 16000)
    run("wav2mel", "-m", model, audio, out=mel)
    run("crnn-fwd", "-m", model, "--precision", precision, mel, out=post)
    with torch.no_grad():
        posteriors = network(network.scale(torch.tensor(clips(mel)[0])[None]))["frames"].sigmoid()
    assert posteriors.max() > 0.2
    np.testing.assert_allclose(clips(post)[0], posteriors[0], atol=bound, rtol=0)
