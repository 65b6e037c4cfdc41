"""Classes of a given least size, for few segments: slices across the direction in which they differ most."""

import numpy as np

from predictor.arrays import Floats, Ints


def slice_centres(points: Floats, centres: Floats, sizes: Ints, least: int) -> Floats:
    """Centres on one line, each the nearest to at least `least` points, and to about as many as k-means gave it."""
    origin = points.mean(axis=0)
    direction = np.linalg.svd(points - origin, full_matrices=False).Vh[0]
    sizes = sizes[np.argsort(centres @ direction)]
    while sizes.min() < least:
        sizes[sizes.argmax()] -= 1
        sizes[sizes.argmin()] += 1
    along = np.sort((points - origin) @ direction)
    firsts = sizes.cumsum()[:-1]
    boundaries = (along[firsts - 1] + along[firsts]) / 2
    sliced: Floats = origin + np.outer(_centres_between([along[0], *boundaries, along[-1]]), direction)
    return sliced


def _centres_between(edges: list[float]) -> list[float]:
    """A boundary lies halfway between two centres, so each centre is its inner neighbour's mirror image."""
    middle = (len(edges) - 1) // 2
    reach = min(edges[middle] - edges[middle - 1], edges[middle + 1] - edges[middle]) / 2
    centres = [edges[middle] - reach, edges[middle] + reach]
    for edge in reversed(edges[1:middle]):
        centres.insert(0, 2 * edge - centres[0])
    for edge in edges[middle + 1 : -1]:
        centres.append(2 * edge - centres[-1])
    return centres
