"""Scores crnn-learn beside logistic regression on YAMNet's mean embedding, and times it.

A task is six kinds of the corpus's distractors. The test clips are of other source recordings, and
all of the dev part's distractors are among them, so most are of kinds that were not taught. Every
second kind is left out of the tasks, since crnn-learn's constants were chosen on those.
"""

import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import harness
import msgpack
import numpy as np
from bench_pretrained import PRETRAINED, YAMNET

CORPUS = PRETRAINED.parent / "corpus"
CLASSES, DRAWS, OTHERS = 6, 6, 20
SHOTS = [5, 18]  # the corpus has 18 clips of a kind
Records = list[dict[str, Any]]


@dataclass(frozen=True)
class Clip:
    path: Path
    kind: str
    source: str


@dataclass
class Task:
    kinds: list[str]
    train: list[tuple[Clip, str]]  # with its folder
    test: list[Clip]


def origins(part: str) -> dict[str, dict[str, str]]:
    with (CORPUS / part / "origin.tsv").open() as table:
        return {row["name"]: row for row in csv.DictReader(table, delimiter="\t")}


@cache
def corpus_clips() -> tuple[list[Clip], list[Clip], list[Clip]]:
    """ESC-50's distractors in the train and the dev part, and its backgrounds in the former."""
    train, dev = origins("train"), origins("dev")
    found: dict[str, list[Clip]] = defaultdict(list)
    kind_of_number = {}
    for path in sorted(CORPUS.glob("train/[bd]*/*/esc50-*")):
        origin = train[path.stem.rsplit("-", 1)[0]]
        found[path.parts[-3]].append(Clip(path, path.parent.name, origin["group"]))
        if path.parts[-3] == "distractor":
            kind_of_number[origin["original"].rsplit("-", 1)[1]] = path.parent.name
    for path in sorted(CORPUS.glob("dev/recordings/esc50-*")):
        origin = dev[path.stem]
        if kind := kind_of_number.get(origin["original"].rsplit("-", 1)[1]):
            found["dev"].append(Clip(path, kind, origin["group"]))
    return found["distractor"], found["dev"], found["background"]


def tasks(shots: int, others: int, draws: int, half: int = 1) -> Iterator[Task]:
    train, dev, backgrounds = corpus_clips()
    kinds = sorted({clip.kind for clip in train} & {clip.kind for clip in dev})[half::2]
    for draw in range(draws):
        random = np.random.default_rng(draw)
        task = Task(sorted(map(str, random.permutation(kinds)[:CLASSES])), [], list(dev))
        for kind in task.kinds:
            clips = [clip for clip in train if clip.kind == kind]
            order = list(random.permutation(sorted({clip.source for clip in clips})))
            taken = sorted(clips, key=lambda clip: order.index(clip.source))[:shots]
            task.train += [(clip, kind) for clip in taken]
            task.test += [c for c in clips if c.source not in {clip.source for clip in taken}]
        task.train += [(backgrounds[i], "other") for i in random.permutation(len(backgrounds))][
            :others
        ]
        yield task


def run(words: list[object], given: bytes = b"") -> bytes:
    command = [str(word) for word in [harness.BIN / str(words[0]), *words[1:]]]
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def split_stream(stream: bytes) -> tuple[dict[str, Any], dict[str, Records], dict[str, Any]]:
    unpacker = msgpack.Unpacker(max_buffer_size=0)
    unpacker.feed(stream)
    header, *records, end = unpacker
    clips: dict[str, Records] = {}
    for record in records:
        if record["type"] == "clip":
            clip = clips[record["name"]] = []
        clip.append(record)
    return header, clips, end


@cache
def log_mel(model: Path) -> tuple[dict[str, Any], dict[str, Records], dict[str, Any]]:
    return split_stream(run(["wav2mel", "-m", model, *(c.path for c in sum(corpus_clips(), []))]))


def stream_of(model: Path, clips: list[tuple[Clip, str]]) -> bytes:
    """The clips' log-mel frames, each named as if it lay in its folder."""
    header, all_clips, end = log_mel(model)
    records = [header]
    for clip, folder in clips:
        start, *rest = all_clips[str(clip.path)]
        records += [{"type": start["type"], "name": f"{folder}/{clip.path.name}"}, *rest]
    return b"".join(map(msgpack.packb, [*records, end]))


def frames_of(stream: bytes) -> list[np.ndarray]:
    header, clips, _ = split_stream(stream)
    joined = (b"".join(r["data"] for r in clip if r["type"] == "frames") for clip in clips.values())
    return [np.frombuffer(data, np.float32).reshape(-1, header["width"]) for data in joined]


def measure(task: Task, scores: np.ndarray, detected: np.ndarray) -> list[float]:
    """Mean average precision and F1 over all test clips, then over those of the six kinds."""
    from sklearn.metrics import average_precision_score, f1_score

    truth = np.array([[clip.kind == kind for kind in task.kinds] for clip in task.test])
    return [
        float(score(truth[rows], given[rows], average="macro"))
        for rows in (slice(None), truth.any(1))
        for score, given in ((average_precision_score, scores), (f1_score, detected))
    ]


def ours(base: Path, task: Task, learned: Path) -> list[float]:
    """A clip has its best frame's score; it is detected if the bare pipeline prints an event."""
    run(["crnn-learn", "-m", base, "-o", learned], stream_of(base, task.train))
    posteriors = run(["crnn-fwd", "-m", learned], stream_of(base, [(c, "t") for c in task.test]))
    rows = [line.split("\t") for line in run(["thresh-events"], posteriors).decode().splitlines()]
    events = {(row[0], row[3]) for row in rows}
    detected = [[(f"t/{c.path.name}", kind) in events for kind in task.kinds] for c in task.test]
    scores = [frames.max(0)[-CLASSES:] for frames in frames_of(posteriors)]
    return measure(task, np.array(scores), np.array(detected))


@cache
def mean_embeddings(model: Path) -> dict[Clip, np.ndarray]:
    clips = sum(corpus_clips(), [])
    stream = stream_of(model, [(clip, "all") for clip in clips])
    frames = frames_of(run(["crnn-fwd", "-m", model, "--emit", "embedding"], stream))
    return {clip: values.mean(0) for clip, values in zip(clips, frames, strict=True)}


def peers(yamnet: Path, task: Task) -> list[list[float]]:
    """Softmax and one-against-the-rest regressions, on raw and unit embeddings, at several C."""
    from sklearn.linear_model import LogisticRegression

    means = mean_embeddings(yamnet)
    labels = np.array([folder for _, folder in task.train])
    raw = [np.stack([means[c] for c in clips]) for clips in ([c for c, _ in task.train], task.test)]
    unit = [values / np.linalg.norm(values, axis=1, keepdims=True) for values in raw]
    results = []
    for (train, test), strengths in ((raw, [0.1, 1, 100]), (unit, [10, 100, 10000])):
        for strength in strengths:
            fit = LogisticRegression(C=strength, max_iter=1000).fit
            model = fit(train, labels)
            softmax = model.predict_proba(test)[:, np.isin(model.classes_, task.kinds)]
            alone = np.stack(
                [fit(train, labels == k).predict_proba(test)[:, 1] for k in task.kinds]
            )
            results += [measure(task, scores, scores > 0.5) for scores in (softmax, alone.T)]
    return results


def print_scores(yamnet: Path, draws: int, learned: Path) -> None:
    print("\nMean average precision and F1 at the default threshold, of all test clips and of the")
    print("six kinds alone. The plain peer is scikit-learn's default; the best is the best of 12")
    print(f"variants for each figure, picked on the test clips. Means of {draws} draws.")
    print("clips\tother/\tmAP\tF1\tmAP six\tF1 six")
    for shots in SHOTS:
        for others in (0, OTHERS):
            drawn = list(tasks(shots, others, draws))
            theirs = np.mean([peers(yamnet, task) for task in drawn], 0)
            lines = {"plain peer on YAMNet": theirs[2], "best peer on YAMNet": theirs.max(0)}
            for name, base in (("YAMNet", yamnet), ("mpr.bin", Path("mpr.bin"))):
                lines[f"crnn-learn on {name}"] = np.mean([ours(base, t, learned) for t in drawn], 0)
            for name, figures in lines.items():
                print(shots, others, *(f"{x:.3f}" for x in figures), name, sep="\t", flush=True)


def time_learning(bench: harness.Bench, yamnet: Path | None, scratch: Path) -> None:
    for index, path in enumerate(sorted(harness.recordings(120, seconds=5).iterdir())):
        link = scratch / "examples" / f"kind{index % CLASSES}" / path.name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path.resolve())
    bases = {"mpr.bin": Path("mpr.bin")} | ({"YAMNet": yamnet} if yamnet else {})
    line = "wav2mel -m {0} {1}/examples | crnn-learn -m {0} -o {1}/timed.bin"
    commands = {name: harness.Command(line.format(base, scratch)) for name, base in bases.items()}
    for cores in bench.core_counts:
        bench.compare("crnn-learn, 6 x 20 clips of 5 s", cores, commands, peers={})


def main(scratch: Path) -> None:
    bench = harness.Bench()
    yamnet = YAMNET.model() if (PRETRAINED / "yamnet").exists() else None
    if bench.wants("crnn-learn, 6 x 20 clips of 5 s"):
        time_learning(bench, yamnet, scratch)
    if not bench.wants("crnn-learn, accuracy"):
        return
    if yamnet and CORPUS.exists():
        print_scores(yamnet, bench.scaled(DRAWS), scratch / "learned.bin")
    else:
        print("crnn-learn, accuracy: skipped; set SEDPIPE_SHARED", file=sys.stderr)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
