import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from offline_training.fit.clustering import cluster
from offline_training.report.driving_section import STANDARD_CYCLES
from offline_training.report.separation import in_words, separation
from tests.offline_training.standard_cycles import computed
from tests.support import public, refusal, tripcast, write_table

NASTY = "<img src=x onerror=alert(1)>$_{&.csv"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("options", [[], ["--trip-classes", 4, "--snippet-classes", 2, "--features", "mean_speed"]])
def test_report_is_whole_self_contained_and_keeps_file_names_as_text(tmp_path, synthetic_logs, options):
    logs, report = shutil.copytree(synthetic_logs, tmp_path / "logs"), tmp_path / "report.html"
    (logs / NASTY).write_text("stray")
    cycle = write_table(tmp_path / NASTY, [0, 10, 20, 10, 0])
    shown = tripcast("train", logs, *options, "-o", tmp_path / "model", "--report", report, "--compare", cycle).stdout
    page = Page(report.read_text())
    assert report.stat().st_size < 5_000_000
    assert page.text.index("Verdict") < page.text.index("The route")
    assert re.search(r"right in [\d.]+%", " ".join(shown.split()))[0] in page.text
    for part in (
        f"{NASTY}: speed-acceleration",
        f"{NASTY}: it is neither",
        "NEDC",
        "Emission",
        "Confusion",
        "Error per",
    ):
        assert part in page.text
    addresses = [value for _, attributes in page.tags for name, value in attributes.items() if name in ("src", "href")]
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert sum(tag == "img" for tag, _ in page.tags) >= 27
    assert not any(tag == "script" or "onerror" in attributes for tag, attributes in page.tags)


def test_one_blob_is_called_weak_and_separate_ones_clear():
    rng, features = np.random.default_rng(0), ("mean_speed", "mean_running_speed", "max_speed")
    blob = rng.normal(1, 0.1, (300, 14))
    weak = cluster("trips", blob, features, 3, 0)
    clear = cluster("trips", blob + np.arange(300)[:, np.newaxis] % 3, features, 3, 0)
    assert in_words(separation(weak).silhouettes.mean()).endswith("weak")
    assert in_words(separation(clear).silhouettes.mean()) == "clear"
    assert separation(weak).within[1] == pytest.approx(
        pdist(weak.classes.scale(weak.features[weak.labels == 1])).mean()
    )


def test_shipped_distributions_are_those_of_the_standard_cycles():
    assert STANDARD_CYCLES.read_text() == computed(public("cycles"))


@pytest.mark.parametrize(("suffix", "signature"), [("png", b"\x89PNG"), ("svg", b"turned out"), ("pdf", b"%PDF")])
def test_replay_plots_a_shift(tmp_path, synthetic_logs, suffix, signature):
    log = shutil.copy(synthetic_logs / "day-00.csv", tmp_path / NASTY)
    tripcast("replay", log, "--plot", tmp_path / f"shift.{suffix}")
    assert signature in (tmp_path / f"shift.{suffix}").read_bytes()


def test_plot_needs_no_trip_but_a_known_suffix(tmp_path):
    log = write_table(tmp_path / "a.csv", [0])
    assert "Warning" not in tripcast("replay", log, "--plot", tmp_path / "a.png").stderr
    assert ".png, .svg or .pdf" in refusal("replay", log, "--plot", tmp_path / "a.doc")
