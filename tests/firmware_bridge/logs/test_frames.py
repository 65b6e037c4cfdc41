import random

import numpy as np
import pytest

from firmware_bridge.logs.can import frames


@pytest.mark.parametrize("fold", [0, 0x20])
def test_search_equals_a_plain_one_across_its_pieces(monkeypatch, fold):
    monkeypatch.setattr(frames, "_CACHED_BYTES", 16)
    rng, hits = random.Random(0), 0
    for _ in range(300):
        text = bytes(rng.choices(b"aaabA\xff", k=rng.randrange(100)))
        needles = [bytes(rng.choices(b"aab\xff", k=rng.randint(1, 9))) for _ in range(rng.randrange(4))]
        folded, heads = text.lower() if fold else text, tuple(needle[:8] for needle in needles)
        expected = [place for place in range(len(text) - 7) if folded.startswith(heads, place)]
        assert frames.find_all(np.frombuffer(text, np.uint8), needles, fold).tolist() == expected
        hits += len(expected)
    assert hits > 500
