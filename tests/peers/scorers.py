"""The official scorers behind one interface, and seeded cases for them and for psds-score."""

import sys
import types
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import pandas as pd

COLUMNS = ["filename", "onset", "offset", "event_label"]
HOP, RATE = 1024, 16000
Setting = tuple[float, float, float, float, float, float]  # dtc, gtc, cttc, alphas, max eFPR
PRESETS: dict[str, Setting] = {
    "psds1": (0.7, 0.7, 0.3, 0, 1, 100),
    "psds2": (0.1, 0.1, 0.3, 0.5, 1, 100),
}


def adapt_to_current_libraries() -> None:
    """Restores what the scorers need and setuptools and pandas have dropped."""
    sys.modules.setdefault("pkg_resources", types.ModuleType("pkg_resources"))
    fillna = pd.DataFrame.fillna
    pd.DataFrame.fillna = lambda self, *args, method=None, **named: (
        self.ffill() if method else fillna(self, *args, **named)
    )
    to_numpy = pd.DataFrame.to_numpy  # which now gives a read-only view
    pd.DataFrame.to_numpy = lambda self, *args, **named: to_numpy(self, *args, **named).copy()
    warnings.simplefilter("ignore")


adapt_to_current_libraries()


@dataclass
class Case:
    classes: list[str]
    references: pd.DataFrame
    scores: dict[str, Any]  # per clip, [frames][classes]

    def edges(self, clip: str) -> Any:
        return np.arange(len(self.scores[clip]) + 1) * HOP / RATE

    def durations(self) -> pd.DataFrame:
        rows = [(clip, self.edges(clip)[-1]) for clip in self.scores]
        return pd.DataFrame(rows, columns=["filename", "duration"])

    def score_table(self, clip: str) -> pd.DataFrame:
        edges = self.edges(clip)
        table = np.column_stack([edges[:-1], edges[1:], self.scores[clip]])
        return pd.DataFrame(table, columns=["onset", "offset", *self.classes])

    def detections(self, threshold: float) -> pd.DataFrame:
        rows = []
        for clip, scores in self.scores.items():
            for label, column in zip(self.classes, scores.T, strict=True):
                flips = np.diff(column > np.float32(threshold), prepend=False, append=False)
                rows += [(clip, *span, label) for span in self.edges(clip)[flips].reshape(-1, 2)]
        return pd.DataFrame(rows, columns=COLUMNS)

    def save(self, folder: Path) -> None:
        """Writes strong.tsv, durations.tsv and the stream scores.post."""
        folder.mkdir(exist_ok=True)
        save_table(
            self.durations()[["filename"]].merge(self.references, how="left"), folder / "strong.tsv"
        )
        save_table(self.durations(), folder / "durations.tsv")
        records: list[dict[str, object]] = [
            {"magic": "sedpipe", "type": "header", "version": 1, "kind": "posterior"}
        ]
        records[0].update(width=len(self.classes), hop=HOP, rate=RATE, classes=self.classes)
        for clip, scores in self.scores.items():
            records.append({"type": "clip", "name": clip})
            for start in range(0, len(scores), 1000):
                block = scores[start : start + 1000].astype("<f4")
                records.append({"type": "frames", "data": block.tobytes()})
            records.append({"type": "clip_end", "duration": self.edges(clip)[-1], "whole": True})
        records.append({"type": "end", "failed": 0})
        (folder / "scores.post").write_bytes(b"".join(map(msgpack.packb, records)))

    def save_score_files(self, folder: Path) -> None:
        folder.mkdir()
        for clip in self.scores:
            save_table(self.score_table(clip), folder / f"{Path(clip).stem}.tsv")


def save_table(table: pd.DataFrame, path: Path) -> None:
    table.to_csv(path, sep="\t", index=False)


def random_case(
    seed: int,
    lengths: list[int],
    class_count: int,
    events_per_frame: float,
    decimals: int = 9,
    grid: float = 0.001,
) -> Case:
    """Events lie on a grid of seconds, and those of one class are apart. Every class has some.

    Scores follow them loosely, with noise, and leak into the next class. Few `decimals` give ties.
    """
    random = np.random.default_rng(seed)
    case = Case([f"class{c}" for c in range(class_count)], pd.DataFrame(), {})
    rows = []
    for index, frames in enumerate(lengths):
        clip = f"clip{index}.wav"
        logits = np.full((frames + 6, class_count), -3.0)
        for c, label in enumerate(case.classes):
            slots = int(frames * HOP / RATE / grid)
            count = min(slots // 2, random.poisson(events_per_frame * frames) + (index == 0))
            times = np.round(np.sort(random.choice(slots, 2 * count, replace=False)) * grid, 3)
            for onset, offset in times.reshape(-1, 2):
                rows.append((clip, onset, offset, label))
                span = slice(int(onset * RATE / HOP) + 3, int(offset * RATE / HOP) + 4)
                logits[span, c] += random.uniform(1, 7)
                logits[span, c - 1] += random.uniform(-1, 2)
        logits += random.normal(0, 2, logits.shape)
        smooth = sum(logits[shift : shift + frames] for shift in range(7)) / 7
        case.scores[clip] = np.round(1 / (1 + np.exp(-smooth)), decimals).astype(np.float32)
    case.references = pd.DataFrame(rows, columns=COLUMNS)
    return case


def sed_scores_eval_inputs(case: Case) -> list[dict[str, Any]]:
    truth: dict[str, Any] = {clip: [] for clip in case.scores}
    for clip, *event in case.references.itertuples(index=False):
        truth[clip].append(tuple(event))
    tables = {clip: case.score_table(clip) for clip in case.scores}
    return [tables, truth, dict(case.durations().itertuples(index=False))]


def sed_scores_eval_psds(inputs: list[dict[str, Any]], setting: Setting, jobs: int = 1) -> float:
    from sed_scores_eval.intersection_based import psds

    dtc, gtc, cttc, alpha_ct, alpha_st, max_efpr = setting
    value, *_ = psds(
        *inputs,
        dtc_threshold=dtc,
        gtc_threshold=gtc,
        cttc_threshold=cttc if alpha_ct else None,
        alpha_ct=alpha_ct,
        alpha_st=alpha_st,
        max_efpr=max_efpr,
        num_jobs=jobs,
    )
    return float(value)


def psds_eval_psds(
    references: pd.DataFrame, durations: pd.DataFrame, points: list[pd.DataFrame], setting: Setting
) -> float:
    from psds_eval import PSDSEval

    scorer = PSDSEval(*setting[:3], ground_truth=references, metadata=durations)
    for point in points:
        scorer.add_operating_point(point)
    # Its own last step, the area, fails with today's NumPy, and for one class with any.
    alpha_ct, alpha_st, max_efpr = setting[3:]
    curve = scorer.psd_roc_curves(alpha_ct)[2 if alpha_ct else 0]
    heights = np.maximum(0, curve.mean - alpha_st * curve.std)
    return float(np.diff(np.minimum(curve.xp, max_efpr), append=max_efpr) @ heights / max_efpr)
