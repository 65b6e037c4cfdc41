"""The paper's model alone, as an engineer would fit it with pandas and scikit-learn."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale


def segments(frame, idle_limit_s):
    """Each row's segment; NaN outside them."""
    moving_s = frame.time_s.where(frame.v > 0)
    starts = (frame.time_s - moving_s.ffill().shift()).abs().fillna(np.inf).gt(idle_limit_s + 1) & (frame.v > 0)
    number = starts.cumsum().where(frame.v > 0)
    return number.ffill().where(number.ffill() == number.bfill())


def statistics(frame, by, least_m):
    groups = frame.groupby(by)
    table = groups[["v", "running", "up", "down", "a2", "accelerating", "decelerating", "cruising", "idle"]].mean()
    table = table.join(groups[["v", "up", "down"]].max().add_suffix("_max")).fillna(0)
    sums = groups[["v", "rise", "stop"]].sum()
    table = table.assign(a2=table.a2**0.5, pke=sums.rise / sums.v, stops=(sums.stop + 1) / sums.v * 1000)
    return table[sums.v >= least_m]


def classes(table, features):
    scaled = pd.DataFrame(minmax_scale(table), table.index, table.columns)
    PCA().fit(scaled)
    return pd.Series(KMeans(3, n_init=10, random_state=0).fit_predict(scaled[features]), table.index)


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).iterdir())
    frame = pd.concat([pd.read_csv(path).assign(shift=index) for index, path in enumerate(files)], ignore_index=True)
    v = frame.speed_mps.abs().where(frame.speed_mps.abs() >= 1 / 3.6, 0)
    a = v.diff()
    frame = frame.assign(
        v=v, running=v.where(v > 0), up=a.where(a > 0.15), down=-a.where((a < -0.15) & (v > 0)), a2=a * a
    )
    frame = frame.assign(accelerating=frame.up.notna(), decelerating=frame.down.notna(), idle=v == 0)
    frame = frame.assign(cruising=(v > 0) & (a.abs() <= 0.15), rise=(v * v).diff().clip(0), stop=(v == 0) & (a < 0))
    frame = frame.assign(trip=segments(frame, 120), snippet=segments(frame, 20))
    trips = classes(statistics(frame, "trip", 500), ["idle", "v", "running"])
    snippets = classes(statistics(frame, "snippet", 20), ["accelerating", "decelerating", "cruising"])
    following = trips.groupby(frame.groupby("trip")["shift"].first()).shift(-1)
    print(len(trips), len(snippets), pd.crosstab(trips, following, normalize="index"))
    print(pd.crosstab(frame.groupby("snippet").trip.first().map(trips), snippets, normalize="index"))
