"""The hidden Markov model's forward filter: the belief about the class of the trip under way."""

from dataclasses import dataclass

from predictor.arrays import Floats


@dataclass
class FilterState:
    prior: Floats  # the belief before the trip under way
    belief: Floats


class ForwardFilter:
    """The transition matrix is counted per trip, so it applies when a trip closes and not at each snippet."""

    def __init__(self, initial: Floats, transition: Floats, emission: Floats, state: FilterState | None = None) -> None:
        self._initial, self._transition, self._emission = initial, transition, emission
        self._state = state or FilterState(initial, initial)

    @property
    def belief(self) -> Floats:
        return self._state.belief

    def observe_snippet(self, snippet_class: int) -> None:
        joint = self.belief * self._emission[:, snippet_class]
        self._state.belief = joint / sum(joint.tolist())

    def close_trip(self, trip_class: int | None) -> None:
        """After a trip of unknown class, as at the start of a shift, the belief is the initial one."""
        self._state.prior = self._initial if trip_class is None else self._transition[trip_class]
        self._state.belief = self._state.prior

    def ignore_trip(self) -> None:
        self._state.belief = self._state.prior
