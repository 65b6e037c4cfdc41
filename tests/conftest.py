import random
from contextlib import closing

import pytest

from firmware_bridge.daemon import loop
from firmware_bridge.model_store import load_model
from tests.adapters import Pty
from tests.daemon_bench import Bench
from tests.driving import MAPLESS
from tests.support import write_table
from tests.synthetic import CONGESTED, FREE, NORMAL, synthetic_shift


@pytest.fixture(scope="session")
def example_model():
    return load_model("example")


@pytest.fixture(scope="session")
def mapless_model():
    return load_model(MAPLESS)


@pytest.fixture(scope="session")
def synthetic_logs(tmp_path_factory):
    """A folder of twelve synthetic shifts of six trips, a day apart."""
    folder = tmp_path_factory.mktemp("synthetic")
    for day in range(12):
        traffic = random.Random(day).choices([CONGESTED, NORMAL, FREE], k=6)
        write_table(folder / f"day-{day:02}.csv", synthetic_shift(day, traffic, 5000), 1_700_000_000 + day * 86400)
    return folder


@pytest.fixture
def bench(monkeypatch):
    """Starts daemons."""
    monkeypatch.setattr(loop, "clock_s", loop.clock_s)
    started = []

    def start(now_s=1000.0, **settings):
        started.append(Bench(now_s, **settings))
        return started[-1]

    yield start
    for each in started:
        with closing(each.plan.input), closing(each.plan.output):
            each.peer.shutdown()


@pytest.fixture
def pty(tmp_path):
    pty = Pty(tmp_path / "tty")
    yield pty
    pty.unplug()
