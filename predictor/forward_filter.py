"""The hidden Markov model's forward filter: the belief about the class of the trip under way."""

from predictor.arrays import Floats


class ForwardFilter:
    """The transition matrix is counted per trip, so it applies when a trip closes and not at each snippet."""

    def __init__(self, initial: Floats, transition: Floats, emission: Floats) -> None:
        self._initial, self._transition, self._emission = initial, transition, emission
        self.prior = initial  # the belief before the trip under way
        self.belief = initial

    def observe_snippet(self, snippet_class: int) -> None:
        joint = self.belief * self._emission[:, snippet_class]
        self.belief = joint / sum(joint.tolist())

    def close_trip(self, trip_class: int | None) -> None:
        """After a trip of unknown class, as at the start of a shift, the belief is the initial one."""
        self.prior = self.belief = self._initial if trip_class is None else self._transition[trip_class]

    def ignore_trip(self) -> None:
        self.belief = self.prior
