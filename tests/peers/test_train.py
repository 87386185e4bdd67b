"""crnn-train against its PyTorch twin, with dropout and augmentation off."""

import csv
import math
import subprocess

import msgpack
import numpy as np
import pytest
import soundfile
import torch
import twin
from harness import BIN, REPO
from train_twin import Batch, Trainer

STEPS, SECONDS, PERIOD, TOLERANCE = 10, 2, 0.064, 1e-3
CLASSES = ["high", "low", "middle"]
PITCH = {"high": 3000, "low": 300, "middle": 1000}
STRONG = [
    [(0.2, 0.9, "low"), (0.6, 1.5, "high")],
    [(0.1, 0.3, "middle"), (0.8, 2.0, "low")],
]
WEAK = [[(0.3, 1.2, "high")], [(0.0, 0.5, "low"), (1.0, 1.8, "middle")]]
UNLABELLED = [[(0.5, 1.0, "middle")], []]
# The ramps end within the ten steps, and the teacher lags, so that every term counts.
PLAIN = f"""--window {SECONDS} --batch 2,2,2 --dropout 0 --mixup 0 --hold-out 0 --noise 0 --warp 0
    --time-masks 0 --band-masks 0 --ramp 0.5 --teacher-memory 0.5"""
# At the paper's rates, rounding flips ReLUs: PyTorch's own float32 and float64 part by a tenth.
GENTLE = "--rate 0.00002 --domain-rate 0.00001 --domain-weight 1"
SYSTEMS = [
    *[(name, "") for name in ("bce", "bce-tcl", "bce-mpr", "tbfl", "tbfl-tcl", "tbfl-mpr")],
    ("dacrnn", GENTLE),
    ("dacrnn", f"{GENTLE} --domain-weighted no"),
    ("bce-mpr", "--domain-weight 1 --tag-consistency 2 --pooling linear-softmax --scaling level"),
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("train")
    (folder / "audio").mkdir()
    random = np.random.default_rng(1)
    time = np.arange(SECONDS * 16000) / 16000
    for clip, events in enumerate(STRONG + WEAK + UNLABELLED):
        audio = random.normal(0, 0.01, len(time))
        for onset, offset, label in events:
            audio += (
                0.2 * np.sin(2 * np.pi * PITCH[label] * time) * (onset <= time) * (time < offset)
            )
        soundfile.write(folder / f"audio/{clip}.wav", audio, 16000)
    rows = [f"{i}.wav\t{a}\t{b}\t{c}\n" for i, events in enumerate(STRONG) for a, b, c in events]
    (folder / "strong.tsv").write_text("filename\tonset\toffset\tevent_label\n" + "".join(rows))
    rows = [f"{i}.wav\t{','.join(e[2] for e in es)}\n" for i, es in enumerate(WEAK, len(STRONG))]
    (folder / "weak.tsv").write_text("filename\tevent_labels\n" + "".join(rows))
    with (folder / "all.mel").open("wb") as out:
        subprocess.run([BIN / "wav2mel", folder / "audio"], stdout=out, check=True)
    return folder


def whole_batch(data):
    with (data / "all.mel").open("rb") as file:
        values = b"".join(r["data"] for r in msgpack.Unpacker(file) if r["type"] == "frames")
    log_mel = torch.frombuffer(bytearray(values), dtype=torch.float32).view(6, -1, 128).double()
    labels = torch.zeros(len(STRONG), log_mel.shape[1] // 4, len(CLASSES)).double()
    seconds = torch.zeros(len(CLASSES)).double()
    for clip, events in enumerate(STRONG):
        for onset, offset, label in events:
            frames = slice(math.floor(onset / PERIOD), math.ceil(offset / PERIOD))
            labels[clip, frames, CLASSES.index(label)] = 1
            seconds[CLASSES.index(label)] += offset - onset
    tags = [[any(event[2] == name for event in events) for name in CLASSES] for events in WEAK]
    return Batch(log_mel, labels, torch.tensor(tags).double(), seconds)


def train(data, system, options):
    recipe = REPO / f"pipelines/recipes/{system[0]}.recipe"
    words = f"-s strong.tsv -w weak.tsv --restart {PLAIN} {system[1]} {options} all.mel".split()
    subprocess.run([BIN / "crnn-train", "-c", recipe, *words], cwd=data, check=True)


def start_twin(data, system):
    train(data, system, "--steps 0 -o start.bin")
    return Trainer(twin.load(data / "start.bin").double(), STEPS)


def first_gradient(data, system):
    """After one step, Adam's mean is a tenth of the gradient."""
    train(data, system, f"--steps {STEPS} --stop-after 1 -o one.bin")
    with (data / "one.bin.checkpoint").open("rb") as file:
        checkpoint = next(msgpack.Unpacker(file))
    flat = 10 * torch.frombuffer(bytearray(checkpoint["adam_mean"]), dtype=torch.float32)
    gradient, offset = {}, 0
    for name, tensor in msgpack.unpackb(checkpoint["student"])["tensors"].items():
        if "running_" not in name:
            size = math.prod(tensor["shape"])
            gradient[name] = flat[offset : offset + size].double()
            offset += -(-size // 16) * 16
    return gradient


class Corners(torch.overrides.TorchFunctionMode):
    """Numbers the ReLU inputs within float32's rounding of 0, and puts some on the other side."""

    def __init__(self, flipped):
        super().__init__()
        self.flipped, self.count = flipped, 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is not torch.Tensor.relu or not args[0].requires_grad:
            return function(*args, **(kwargs or {}))
        passes = args[0] > 0
        for place in (args[0].abs() < 1e-5).nonzero().tolist():
            passes[tuple(place)] ^= self.count in self.flipped
            self.count += 1
        return args[0] * passes


def gradient_errors(data, system, ours, corners):
    """Each tensor's distance from the twin's, as a share of what is allowed."""
    trainer = start_twin(data, system)
    with corners:
        trainer.step(whole_batch(data))
    total, errors = torch.cat(list(ours.values())).norm(), {}
    for name, tensor in trainer.student.tensors().items():
        if tensor.requires_grad:
            theirs = torch.zeros(1) if tensor.grad is None else tensor.grad.flatten()
            # A bias before batch norm has no gradient but for rounding.
            allowed = TOLERANCE * theirs.norm() + 1e-5 * total
            errors[name] = float((ours[name] - theirs).norm() / allowed)
    return errors


@pytest.mark.parametrize("system", SYSTEMS, ids=" ".join)
def test_gradients(data, system):
    ours, corners, flipped = first_gradient(data, system), Corners(set()), set()
    errors = gradient_errors(data, system, ours, corners)
    # Either side of a corner is right, and one of them moves a gradient by several thousandths.
    for corner in range(corners.count):
        if max(errors.values()) > 1:
            other = gradient_errors(data, system, ours, Corners(flipped | {corner}))
            if sum(other.values()) < sum(errors.values()):
                errors, flipped = other, flipped | {corner}
    assert not [name for name, error in errors.items() if not error <= 1]


@pytest.mark.parametrize("system", SYSTEMS, ids=" ".join)
def test_ten_steps(data, system):
    trainer, batch = start_twin(data, system), whole_batch(data)
    train(data, system, f"--steps {STEPS} --log log.tsv -o end.bin")
    rows = list(csv.DictReader((data / "log.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) == STEPS
    for row in rows:
        terms = trainer.step(batch)
        for name, value in terms.items():
            allowed = TOLERANCE * abs(terms["loss"])
            assert float(row[name]) == pytest.approx(value, abs=allowed), (row["step"], name)


def test_the_cnn_works_against_the_discriminator(data):
    """What the domain term adds to the CNN's gradient is the opposite of its true gradient."""
    plain = ("bce", "--domain-weighted no --domain-weight")
    small, large = (first_gradient(data, (plain[0], f"{plain[1]} {w}")) for w in (1, 11))
    trainer = start_twin(data, (plain[0], f"{plain[1]} 10"))
    for node in trainer.student.nodes:
        if node["op"] == "reverse_gradient":
            trainer.student.layers[node["name"]] = torch.nn.Identity()
    trainer.terms(whole_batch(data))["domain"].backward()
    for name, sign in (("conv6.weight", -1), ("domain_hidden.weight", 1)):
        true = trainer.student.tensors()[name].grad.flatten()
        assert (large[name] - small[name] - sign * true).norm() <= TOLERANCE * true.norm()
