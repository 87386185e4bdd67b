"""psds-score against sed_scores_eval, psds_eval, sed_eval and scikit-learn on seeded cases."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest
import scorers
from harness import BIN
from scorers import PRESETS, save_table

pytestmark = pytest.mark.filterwarnings("ignore")  # the peers' own
SEEDS = range(24)
CUSTOM = (0.5, 0.3, 0.2, 1, 0.5, 5000)  # a wide range, so that all of a small case's curve counts
FLAGS = ["--dtc", "--gtc", "--cttc", "--alpha-ct", "--alpha-st", "--max-efpr"]


def small_case(seed, folder):
    """Seeds vary the number of classes, ties in the scores, and ties in the times."""
    lengths = [300, 1, *np.random.default_rng(seed).integers(2, 300, 20)]
    case = scorers.random_case(
        seed, lengths, 1 + seed % 4, 0.006, [9, 2, 1][seed % 3], [0.001, 0.064][seed // 4 % 2]
    )
    case.save(folder)
    return case


def score(folder, *arguments):
    custom = [str(word) for pair in zip(FLAGS, CUSTOM, strict=True) for word in pair]
    command = [BIN / "psds-score", "--json", "-r", "strong.tsv", *custom, *arguments]
    return json.loads(subprocess.check_output(command, cwd=folder))


def settings(case):
    """With one class there are no cross-triggers; the peers divide by zero there."""
    for name, setting in {**PRESETS, "psds": CUSTOM}.items():
        yield name, setting if len(case.classes) > 1 else (*setting[:3], 0, *setting[4:])


def close(expected):
    return pytest.approx(expected, abs=1e-6)


def cut_in_two(detections, seed):
    """Makes some detections into two that touch."""
    cut = np.random.default_rng(seed).random(len(detections)) < 0.2
    middle = ((detections.onset + detections.offset) / 2).round(3)[cut]
    halves = [detections[cut].assign(offset=middle), detections[cut].assign(onset=middle)]
    return pd.concat([detections[~cut], *halves], ignore_index=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_psds_over_all_thresholds(seed, tmp_path):
    case = small_case(seed, tmp_path)
    case.save_score_files(tmp_path / "scores")
    from_stream, from_files = score(tmp_path, "scores.post"), score(tmp_path, "scores")
    for name, setting in settings(case):
        expected = scorers.sed_scores_eval_psds(scorers.sed_scores_eval_inputs(case), setting)
        assert from_stream[name] == close(expected)
    assert from_files == from_stream


def test_score_files_keep_digits_that_floats_lose(tmp_path):
    case = small_case(3, tmp_path)
    case.scores = {clip: 1 - 1e-9 * (1 - s.astype(float)) for clip, s in case.scores.items()}
    case.save_score_files(tmp_path / "scores")
    expected = scorers.sed_scores_eval_psds(scorers.sed_scores_eval_inputs(case), CUSTOM)
    assert expected > 0.3
    assert score(tmp_path, "scores")["psds"] == close(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_psds_of_operating_points(seed, tmp_path):
    case = small_case(seed, tmp_path)
    points = [case.detections(threshold) for threshold in (0.1, 0.3, 0.5, 0.7, 0.9)]
    if seed % 2:
        points = [cut_in_two(point, seed) for point in points]
        ours = score(tmp_path, "-d", "durations.tsv", save_points(points, tmp_path))
    else:
        ours = score(tmp_path, "--thresholds", "5", "scores.post")
    for name, setting in settings(case):
        expected = scorers.psds_eval_psds(case.references, case.durations(), points, setting)
        assert ours[name] == close(expected)


def save_points(points, folder):
    (folder / "points").mkdir()
    for index, point in enumerate(points):
        save_table(point, folder / "points" / f"{index}.tsv")
    return "points"


@pytest.mark.parametrize("seed", SEEDS)
def test_intersection_f1(seed, tmp_path):
    from psds_eval import PSDSEval

    case = small_case(seed, tmp_path)
    scorer = PSDSEval(ground_truth=case.references, metadata=case.durations())
    _, expected = scorer.compute_macro_f_score(case.detections(0.4))
    ours = score(tmp_path, "-t", "0.4", "scores.post")
    assert ours["intersection_f1"] == close(np.nan_to_num(list(expected.values())).mean())


RATES = {
    "f1": ("f_measure", "f_measure"),
    "precision": ("f_measure", "precision"),
    "recall": ("f_measure", "recall"),
    "error_rate": ("error_rate", "error_rate"),
    "deletions": ("error_rate", "deletion_rate"),
    "insertions": ("error_rate", "insertion_rate"),
}


@pytest.mark.parametrize("seed", SEEDS)
def test_collar_and_segment_scores(seed, tmp_path):
    from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics

    case = small_case(seed, tmp_path)
    if seed % 3:  # references that touch, overlap and repeat
        later = case.references.assign(offset=case.references.offset + 0.15 * (seed % 2))
        case.references = pd.concat([cut_in_two(case.references, seed + 1), later[::3]])
        case.save(tmp_path)
    # Two thresholds together give detections that overlap, and wide collars give rival pairings.
    detections = pd.concat([cut_in_two(case.detections(0.5), seed), case.detections(0.2)])
    collar, segment = [0.2, 1.5][seed % 5 == 0], [1.0, 0.1][seed % 2]
    ours = score(
        tmp_path,
        *["-d", "durations.tsv", f"--collar={collar}", f"--segment={segment}"],
        save_points([detections], tmp_path),
    )
    peers = {
        "collar": EventBasedMetrics(case.classes, t_collar=collar, percentage_of_length=0.2),
        "segment": SegmentBasedMetrics(case.classes, segment),
    }
    for name, peer in peers.items():
        peer.empty_system_output_handling = "zero_score"
        for clip in case.scores:
            tables = [t[t.filename == clip] for t in (case.references, detections)]
            peer.evaluate(*[t.sort_values(["onset", "offset"]).to_dict("records") for t in tables])
        results = peer.results()
        for rate, (group, key) in RATES.items():
            figure = f"{name}_{rate}"
            assert ours[figure] == close(results["class_wise_average"][group][key])
            assert ours[f"{figure}_micro"] == close(results["overall"][group][key])
            for label, theirs in results["class_wise"].items():
                assert ours["per_class"][label][figure] == close(theirs[group][key])


@pytest.mark.parametrize("seed", range(6))
def test_tags(seed, tmp_path):
    from sklearn.metrics import average_precision_score, f1_score

    case = small_case(4 * seed + 3, tmp_path)
    tags = {c: set(case.references.event_label[case.references.filename == c]) for c in case.scores}
    rows = [(clip, ",".join(labels)) for clip, labels in tags.items()]
    save_table(pd.DataFrame(rows, columns=["filename", "event_labels"]), tmp_path / "weak.tsv")
    truth = [[label in labels for label in case.classes] for labels in tags.values()]
    highest = np.array([scores.max(axis=0) for scores in case.scores.values()])
    ours = score(tmp_path, "-w", "weak.tsv", "scores.post")
    assert ours["tag_f1"] == close(f1_score(truth, highest > 0.5, average="macro"))
    assert ours["tag_f1_micro"] == close(f1_score(truth, highest > 0.5, average="micro"))
    assert ours["tag_average_precision"] == close(average_precision_score(truth, highest))
