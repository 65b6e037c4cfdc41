"""The report's view of one level of classes, trips or snippets."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from offline_training.fit.clustering import Clustering, Components, principal_components
from offline_training.report.sections import Section, Table
from offline_training.report.separation import Separation, in_words
from offline_training.report.style import GREY, INK, Picture, axes, label, legend_above, picture, words
from predictor.arrays import Floats
from predictor.statistics import STATISTICS


def class_section(level: str, clustering: Clustering, apart: Separation, colours: tuple[str, ...]) -> Section:
    components, features, count = (
        principal_components(clustering.statistics),
        clustering.classes.features,
        len(clustering.classes),
    )
    view = _View(level, clustering, apart, colours[:count])
    sampled = ""
    if len(apart.rows) < len(clustering.labels):
        sampled = f" Scatter plots and silhouettes use {len(apart.rows):,} of them."
    return Section(
        f"{level.capitalize()} classes",
        [
            f"The classes group {len(clustering.labels):,} {level}s by {', '.join(map(words, features))}, each scaled "
            f"from 0 to 1.{sampled} The first principal component of all 14 statistics loads most on "
            f"{', '.join(map(words, components.leading_features))}, which the option --features pca would use."
        ],
        [*view.components(components), *view.clusters(), *view.silhouettes(), *view.boxes()],
        [view.distances(), view.means()],
    )


class _View:
    def __init__(self, level: str, clustering: Clustering, apart: Separation, colours: tuple[str, ...]) -> None:
        self._level, self._clustering, self._apart, self._colours = level, clustering, apart, colours
        self._names = [f"class {number}" for number in range(1, len(colours) + 1)]

    def components(self, components: Components) -> Iterator[Picture]:
        plot = axes(*(f"component {n + 1} ({components.explained[n]:.0%} of variance)" for n in (0, 1)))  # type: ignore[arg-type]
        self._scatter(plot, components.scores[:, 0], components.scores[:, 1])
        yield picture(plot, f"The {self._level}s on the first two principal components.")

        plot, numbers = (
            axes("principal component", "explained variance (%)"),
            np.arange(1, len(components.explained) + 1),
        )
        plot.bar(numbers, 100 * components.explained, color=GREY, label="each")
        plot.plot(numbers, 100 * components.explained.cumsum(), ".-", color=INK, label="together")
        plot.set_xticks(numbers)
        legend_above(plot)
        yield picture(plot, "Explained variance.")

        plot, used = axes("loading", ""), self._clustering.classes.features
        plot.barh(
            [*map(words, STATISTICS)], components.loadings[0], color=[INK if s in used else GREY for s in STATISTICS]
        )
        plot.invert_yaxis()
        plot.tick_params(axis="y", labelsize=8.5)
        yield picture(plot, "Loadings on the first component. The features in use are dark.")

    def clusters(self) -> Iterator[Picture]:
        classes, values = self._clustering.classes, self._clustering.features
        for x, y in [(0, 1), (0, 2)][: len(classes.features) - 1]:
            plot = axes(label(classes.features[x]), label(classes.features[y]))
            self._scatter(plot, values[:, x], values[:, y])
            plot.scatter(classes.centroids[:, x], classes.centroids[:, y], 90, INK, marker="X", edgecolors="white")
            yield picture(plot, "The clusters, with a cross at each centroid.")

    def silhouettes(self) -> Iterator[Picture]:
        apart, plot, start, middles = self._apart, axes("silhouette", ""), 0.0, []
        for index, colour in enumerate(self._colours):
            values = np.sort(apart.silhouettes[apart.labels == index])[::-1]
            plot.fill_betweenx(start + np.arange(len(values)), values, color=colour, linewidth=0, rasterized=True)
            middles.append(start + len(values) / 2)
            start += len(values) + len(apart.labels) / 50
        plot.axvline(apart.silhouettes.mean(), color=INK, linestyle="--", linewidth=1)
        plot.set_yticks(middles, self._names)
        plot.set(xlim=(min(-0.1, apart.silhouettes.min()), 1), ylim=(start, 0))
        yield picture(plot, "Silhouettes, and their mean: 1 is far from any other class, and 0 is on a boundary.")

        plot, counts = axes("number of classes", "mean silhouette"), list(apart.by_count)
        bars = plot.bar(
            counts, list(apart.by_count.values()), color=[INK if n == len(self._names) else GREY for n in counts]
        )
        plot.bar_label(bars, fmt="%.2f")
        plot.set(ylim=(0, 1), xticks=counts)
        yield picture(plot, "The mean silhouette for other numbers of classes.")

    def boxes(self) -> Iterator[Picture]:
        for column, feature in enumerate(self._clustering.classes.features):
            plot = axes("", label(feature))
            drawn = plot.boxplot(
                [
                    self._clustering.features[self._clustering.labels == index, column]
                    for index in range(len(self._names))
                ],
                tick_labels=self._names,
                whis=(1, 99),
                showfliers=False,
                widths=0.55,
                patch_artist=True,
                medianprops={"color": "white", "linewidth": 1.5},
            )
            for box, colour in zip(drawn["boxes"], self._colours, strict=True):
                box.set(facecolor=colour, linewidth=0)
            yield picture(plot, f"Quartiles of {words(feature)}; the whiskers reach the 1st and 99th percentiles.")

    def distances(self) -> Table:
        apart = self._apart
        rows = [["", f"{self._level}s", "silhouette", "within", *(f"to {name}" for name in self._names)]]
        for index, name in enumerate(self._names):
            count, silhouette = np.count_nonzero(self._clustering.labels == index), apart.of_class(index)
            distances = (f"{distance:.3f}" for distance in (apart.within[index], *apart.between[index]))
            rows.append([name, f"{count:,}", f"{silhouette:.2f} ({in_words(silhouette)})", *distances])
        return Table(
            "Counts, and distances in scaled features: between members, and between centroids", rows, self._colours
        )

    def means(self) -> Table:
        means = [
            self._clustering.statistics[self._clustering.labels == n].mean(axis=0) for n in range(len(self._names))
        ]
        rows = [[label(name), *(f"{mean[index]:.2f}" for mean in means)] for index, name in enumerate(STATISTICS)]
        return Table("Means", [["", *self._names], *rows])

    def _scatter(self, plot: Axes, x: Floats, y: Floats) -> None:
        size = 18 if len(self._apart.rows) < 300 else 6
        for index, (name, colour) in enumerate(zip(self._names, self._colours, strict=True)):
            rows = self._apart.rows[self._apart.labels == index]
            plot.scatter(x[rows], y[rows], size, colour, alpha=0.6, linewidths=0, rasterized=True)
            plot.scatter([], [], 30, colour, label=name)
        plot.locator_params(nbins=6)
        legend_above(plot)
