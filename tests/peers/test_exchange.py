"""crnn-model import and export against the safetensors library and the official weights."""

import os
import subprocess
from pathlib import Path

import pytest
import torch
import twin
from harness import BIN
from safetensors.torch import load_file, save_file


def round_trip(folder, tensors, *options):
    save_file(tensors, folder / "in")
    subprocess.run([BIN / "crnn-model", "import", *options, "in", "m.bin"], cwd=folder, check=True)
    subprocess.run([BIN / "crnn-model", "export", "m.bin", "out"], cwd=folder, check=True)
    return load_file(folder / "out")


def state_dict(folder, seed):
    twin.save(twin.randomised(twin.describe("-a", "tiny"), seed), folder / "m.bin")
    subprocess.run([BIN / "crnn-model", "export", "m.bin", "out"], cwd=folder, check=True)
    return {name: tensor.clone() for name, tensor in load_file(folder / "out").items()}


@pytest.mark.skipif("SEDPIPE_SHARED" not in os.environ, reason="needs the reference data")
def test_the_official_state_dict_comes_back_whole(tmp_path):
    official = load_file(Path(os.environ["SEDPIPE_SHARED"], "reference/crnn/weights.safetensors"))
    torch.testing.assert_close(round_trip(tmp_path, official), official, rtol=0, atol=0)


def test_a_checkpoint_gives_its_student_unless_told(tmp_path):
    teacher, student = state_dict(tmp_path, 1), state_dict(tmp_path, 2)
    both = {f"sed_teacher.{name}": tensor for name, tensor in teacher.items()}
    both |= {f"sed_student.{name}": tensor for name, tensor in student.items()}
    torch.testing.assert_close(round_trip(tmp_path, both), student, rtol=0, atol=0)
    chosen = round_trip(tmp_path, both, "--prefix", "sed_teacher.")
    torch.testing.assert_close(chosen, teacher, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_float_types(tmp_path, dtype):
    tensors = {k: v.to(dtype) if v.dim() else v for k, v in state_dict(tmp_path, 1).items()}
    got = round_trip(tmp_path, tensors)
    torch.testing.assert_close(got, tensors, rtol=0, atol=0, check_dtype=False)
