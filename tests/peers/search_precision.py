"""Prints embed-search's precision at 5 on a corpus's distractor kinds, beside a plain cosine.

    search_precision.py CORPUS/train [MODEL]

Each clip is a query once. The clips of its own source recording are passed over, a clip counts
once however many moments of it match, and kinds that name one sound in two collections are one.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
import msgpack
import numpy as np

TOP = 5
SAME_KIND = {
    "babycry": "crying_baby",
    "cough": "coughing",
    "glassbreaking": "glass_breaking",
    "handsclapping": "clapping",
    "keyboard": "keyboard_typing",
    "laugh": "laughing",
    "sneeze": "sneezing",
}


def kind_of(clip: str) -> str:
    folder = clip.split("/")[0]
    return SAME_KIND.get(folder, folder)


def mean_embeddings(path: Path) -> dict[str, np.ndarray]:
    blocks: dict[str, list[np.ndarray]] = {}
    with path.open("rb") as stream:
        for record in msgpack.Unpacker(stream):
            if record["type"] == "header":
                width = record["width"]
            elif record["type"] == "clip":
                clip = blocks[record["name"]] = []
            elif record["type"] == "frames":
                clip.append(np.frombuffer(record["data"], np.float32).reshape(-1, width))
    return {name: np.concatenate(parts).mean(0) for name, parts in blocks.items()}


def main(corpus: Path, model: str, saved: Path) -> None:
    with (corpus / "origin.tsv").open() as table:
        sources = {row["name"]: row["group"] for row in csv.DictReader(table, delimiter="\t")}
    harness.shell(
        f"wav2mel -m {model} {corpus}/distractor | crnn-fwd -m {model} --emit embedding > {saved}"
    )
    means = mean_embeddings(saved)
    clips = list(means)
    source = {clip: sources["-".join(Path(clip).stem.split("-")[:2])] for clip in clips}
    units = np.stack([mean / np.linalg.norm(mean) for mean in means.values()])

    def precision(query: str, ranked: list[str]) -> float:
        others = [clip for clip in dict.fromkeys(ranked) if source[clip] != source[query]]
        return sum(kind_of(clip) == kind_of(query) for clip in others[:TOP]) / TOP

    def search(query: str) -> list[str]:
        command = [str(harness.BIN / "embed-search"), "-j1", "-n500", "-q", query, str(saved)]
        rows = subprocess.check_output(command, text=True).splitlines()[1:]
        return [row.split("\t")[0] for row in rows]

    rankings = {
        "embed-search": map(search, clips),
        "cosine of clip means": ([clips[i] for i in np.argsort(-units @ unit)] for unit in units),
        "chance": (list(np.random.default_rng(i).permutation(clips)) for i in range(len(clips))),
    }
    print(f"{len(clips)} queries of {len(set(map(kind_of, clips)))} kinds, {model}")
    for name, ranked in rankings.items():
        print(f"{name}\t{np.mean(list(map(precision, clips, ranked))):.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), (sys.argv[2:] or ["mpr.bin"])[0], Path(scratch) / "all.emb")
