"""Runs a recording through the core."""

from collections.abc import Iterable, Iterator

from predictor.estimator import Estimates, Estimator, Method
from predictor.model import Model
from predictor.sampler import Samples
from predictor.trip_scores import TripResult, TripScorer


def replay(blocks: Iterable[Samples], model: Model, method: Method, results: list[TripResult]) -> Iterator[Estimates]:
    """The estimates of one recording. Its trips are added to `results` as they close."""
    estimator, scorer = Estimator(model, method), TripScorer()
    for samples in blocks:
        estimates = estimator.feed(samples)
        results += scorer.feed(estimates)
        yield estimates
    results += scorer.close(*estimator.finish())
