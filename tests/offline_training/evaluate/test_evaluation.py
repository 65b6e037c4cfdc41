import json
import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from offline_training.evaluate.baselines import baseline_classes
from offline_training.evaluate.evaluation import evaluate
from offline_training.evaluate.scores import Score
from offline_training.evaluate.verdict import headline
from offline_training.shifts import cut_shifts
from predictor.estimator import Estimator, Method
from predictor.statistics import STATISTICS
from tests.driving import MAPLESS
from tests.predictor import reference
from tests.support import public, refusal, samples_of, tripcast, write_table
from tests.synthetic import synthetic_shift


@pytest.fixture(scope="module")
def shifts(mapless_model):
    drives = [synthetic_shift(seed, trip_m=4000) for seed in range(4)]
    drives[0][500:510] = math.nan
    return [s for drive in drives for s in cut_shifts([samples_of(drive)], mapless_model.thresholds)]


@pytest.mark.parametrize("method", Method)
def test_scores_equal_scikit_learns_on_what_the_core_publishes(mapless_model, shifts, method):
    true, published, early, probabilities, changes = [], [], [], [], []
    for shift in shifts:
        estimates = Estimator(mapless_model, method).feed(shift.samples)
        for trip, true_class in estimates.trips:
            classes = estimates.trip_class[shift.rows(trip)]
            true += [true_class] * len(classes)
            published += classes.tolist()
            early += [second < 300 for second in range(len(classes))]
            probabilities += estimates.probabilities[shift.rows(trip)].tolist()
            changes.append(np.count_nonzero(np.diff(classes[classes > 0])))
    evaluation = evaluate(shifts, mapless_model)
    score = evaluation.scores[method]
    assert 0 in published
    assert score.accuracy == pytest.approx(metrics.accuracy_score(true, published))
    assert score.balanced_accuracy == pytest.approx(
        metrics.recall_score(true, published, labels=sorted(set(true)), average="macro")
    )
    assert score.early_accuracy == pytest.approx(metrics.accuracy_score(true, published, sample_weight=early))
    assert np.array_equal(score.confusion, metrics.confusion_matrix(true, published, labels=range(4))[1:])
    assert score.changes_per_trip == pytest.approx(np.mean(changes))
    assert score.interval().low < score.accuracy < score.interval().high
    if method is Method.FUSED:
        gaps = {}
        for row, true_class in zip(probabilities, true, strict=True):
            if not math.isnan(row[0]):
                gaps.setdefault(int(max(row) * 10), []).append(max(row) - (np.argmax(row) + 1 == true_class))
        error = sum(abs(sum(gap)) for gap in gaps.values()) / sum(map(len, gaps.values()))
        assert evaluation.calibration.error == pytest.approx(error)


def test_window_and_trip_so_far_classify_those_seconds(mapless_model, shifts):
    shift, trips = shifts[1], mapless_model.trips
    speeds, first_s = shift.samples.speed_kmh.tolist(), shift.trips[1].segment.first_s
    _, baselines, *_ = baseline_classes(shift, mapless_model, np.ones((3, len(speeds))))
    for age_s in range(10, len(baselines["window"]), 23):
        for name, start_s in (("so_far", first_s), ("window", first_s + max(0, age_s - 299))):
            values = dict(zip(STATISTICS, reference.statistics(speeds, start_s, first_s + age_s), strict=True))
            assert baselines[name][age_s] == trips.classify(np.array([values[feature] for feature in trips.features]))


def test_ablation_equals_the_core_with_snippets_that_say_nothing(mapless_model, shifts):
    telling = replace(mapless_model, emission=np.eye(3) * 0.7 + 0.1)
    scores = evaluate(shifts[1:], telling).scores
    deaf = evaluate(shifts[1:], replace(mapless_model, emission=np.full((3, 3), 1 / 3))).scores["fused"]
    assert np.array_equal(scores["fused_without_snippets"].seconds, deaf.seconds)
    assert not np.array_equal(scores["fused"].seconds, deaf.seconds)


def test_model_that_does_not_beat_a_baseline_is_called_no_better(mapless_model):
    crawl = samples_of([0, *([8] * 20 + [0] * 20) * 30])
    shifts = [shift for _ in range(3) for shift in cut_shifts([crawl], mapless_model.thresholds)]
    assert "The model is no better than that baseline." in headline(evaluate(shifts, mapless_model))


def judged(template, fused, baselines):
    """The verdict on five shifts, each with these seconds by (true class, published class)."""

    def score(confusion):
        seconds = np.zeros((5, *template.scores["fused"].seconds.shape[1:]), int)
        seconds[:, 0, 0, :, 1:] = confusion
        return Score(seconds, 0)

    scores = {name: score(fused if name == "fused" else baselines) for name in template.scores}
    return headline(replace(template, scores=scores))


def test_lead_is_not_praised_where_it_hides_a_class(mapless_model, shifts):
    template = evaluate(shifts[:1], mapless_model)
    poor, even = [[400, 400, 0], [75, 75, 0], [25, 25, 0]], [[560, 240, 0], [45, 105, 0], [0, 15, 35]]
    assert "is better by" in judged(template, [[760, 40, 0], [30, 120, 0], [0, 10, 40]], even)
    for fused, baselines, fault in (
        ([[760, 40, 0], [30, 120, 0], [0, 50, 0]], poor, "Class 3 is never published"),
        ([[760, 40, 0], [30, 120, 0], [0, 49, 1]], poor, "Class 3 is hardly ever published"),
        ([[760, 40, 0], [30, 120, 0], [0, 0, 0]], [*poor[:2], [0, 0, 0]], "Class 3 is never published"),
        ([[790, 10, 0], [80, 70, 0], [0, 35, 15]], even, "(balanced accuracy), the model loses"),
    ):
        verdict = judged(template, fused, baselines)
        assert fault in verdict
        assert "is better by" not in verdict


def test_overlap_with_the_training_data_is_said_even_without_dates(tmp_path, synthetic_logs):
    tripcast("train", synthetic_logs, "-o", tmp_path / "model")
    speeds = np.loadtxt(synthetic_logs / "day-03.csv", delimiter=",", skiprows=1)[:, 1]
    seen, unseen = write_table(tmp_path / "a.csv", speeds), write_table(tmp_path / "b.csv", synthetic_shift(99))
    assert "overlap the training data" in tripcast("evaluate", seen, "--model", tmp_path / "model").stderr
    assert tripcast("evaluate", unseen, "--model", tmp_path / "model").stderr == ""


def test_logs_without_a_trip_are_refused(tmp_path):
    assert "no whole trip" in refusal("evaluate", write_table(tmp_path / "a.csv", [0] * 9), "--model", "example")


def test_model_without_a_map_meets_its_targets_on_later_shifts():
    figures = json.loads(tripcast("evaluate", public("ztbus/route-83/test"), "--model", MAPLESS, "--json").stdout)
    fused, paper = figures["predictors"]["fused"], figures["predictors"]["paper"]
    assert not figures["overlaps_training_data"]
    assert paper["accuracy"] == pytest.approx(0.41, abs=0.02)
    assert fused["accuracy"] >= max(0.76, 1 - (1 - paper["accuracy"]) / 2)
    assert fused["first_5_minutes"] >= 0.62
    assert fused["changes_per_trip"] <= 2
    assert figures["calibration_error"] <= 0.02
    assert figures["unfamiliar_share"] < 0.02


def test_twenty_shifts_are_enough_for_72_percent(tmp_path):
    latest = sorted(public("ztbus/route-83/train").iterdir(), key=lambda path: path.name[5:])[-20:]
    tripcast("train", *latest, "-o", tmp_path / "model")
    later = sorted(public("ztbus/route-83/test").iterdir())[::2]
    shown = tripcast("evaluate", *later, "--model", tmp_path / "model", "--json").stdout
    assert json.loads(shown)["predictors"]["fused"]["accuracy"] >= 0.72
