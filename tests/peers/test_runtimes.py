"""The benchmarks' peers must do the job that they are timed on."""

import subprocess
import sys

import pytest
from harness import HAS_VNNI, REPO

# In a process of its own, since the harness forks.
CHECK = """
import harness, numpy, runtimes, subjects
harness.FOLDER = harness.Path({folder!r})
subject = subjects.Subject("tiny", members=2)
features, ours = subject.features(4), harness.FOLDER / "ours"
harness.shell(f"crnn-fwd {{subject.options()}} {{features}} > {{ours}}")
files = subject.exported()
for name, runtime in runtimes.RUNTIMES.items():
    theirs = numpy.concatenate(runtime(files, 2, True)(subject.batches(features)))
    print(name, abs(theirs - subjects.clips(ours)).mean(), sep="\\t")
"""


def test_each_runtime_gives_our_posteriors(tmp_path):
    command = [sys.executable, "-c", CHECK.format(folder=str(tmp_path))]
    lines = subprocess.check_output(command, cwd=REPO / "tests/peers", text=True).splitlines()
    errors = dict(line.split("\t") for line in lines)
    assert len(errors) == 6
    for name, error in errors.items():
        seven_bits = name.endswith("int8") and not HAS_VNNI
        bound = 1e-5 if name.endswith("fp32") else 0.04 if seven_bits else 0.02
        assert float(error) == pytest.approx(0, abs=bound), name
