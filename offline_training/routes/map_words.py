"""A map in words and as a table. `train`, `inspect` and the report all show these."""

from predictor.place.route_map import RouteMap


def overview(route_map: RouteMap) -> str:
    routes, runs = len(route_map.routes), len(route_map.runs)
    return (
        f"The map has {_counted(routes, 'route')} with {_counted(runs, 'run')} from terminal to terminal. "
        f"Of the distance trained on, {1 - route_map.located_share:.1%} lies on no route, or before the bus was found."
    )


def run_table(route_map: RouteMap) -> list[list[str]]:
    rows = [["run", "route", "loop km", "run km", "usual min", "next run"]]
    for leg in route_map.legs:
        loop_km, run_km = route_map.routes[leg.route].length_m / 1000, leg.run.length_m / 1000
        minutes = leg.usual_s.sum() / 60
        figures = [f"{loop_km:.2f}", f"{run_km:.2f}", f"{minutes:.0f}"]
        rows.append([str(leg.run.number), str(leg.route + 1), *figures, str(leg.next_run.number)])
    return rows


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}" if count == 1 else f"{count} {thing}s"
