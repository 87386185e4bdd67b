"""crnn-fwd against the PyTorch twin, on architectures other than the baseline's."""

import os
import subprocess

import numpy as np
import pytest
import soundfile
import torch
import twin
from harness import BIN
from msgpack import Unpacker
from subjects import clips


def conv(name, source, width, norm, activation, pool=(1, 1), **more):
    settings = dict(width=width, norm=norm, activation=activation, dropout=0.3)
    pooling = dict(pool_time=pool[0], pool_bands=pool[1])
    return dict(name=name, op="conv", input=source, **settings, **pooling, **more)


def dense(name, source, width, activation="none"):
    return dict(name=name, op="dense", input=source, width=width, activation=activation)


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
        conv("a", "input", 48, "layer", "relu", (2, 2)),
        conv("b", "a", 80, "batch", "glu", (1, 2)),
        conv("c", "b", 80, "layer", "glu", (2, 1), shortcut="b"),
        conv("d", "c", 16, "batch", "relu", (1, 2)),
        dict(name="g", op="gru", input="d", width=48),
    ]
    return odd(43, nodes, "d", scaling=dict(kind="level", offset_db=-30.0, range_db=20.0))


def shallow():
    """No pooling at first, no GRU, a hidden dense layer."""
    nodes = [
        conv("a", "input", 16, "batch", "relu"),
        conv("b", "a", 16, "batch", "glu", (2, 2), shortcut="a"),
        dense("h", "b", 37, "relu"),
    ]
    scaling = dict(kind="fixed", offset_db=-10.0, range_db=30.0)
    return odd(7, nodes, "b", scaling=scaling, pooling="linear-softmax")


ARCHITECTURES = {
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
