"""The table of docs/routes.md: python -m tests.benchmarks.places"""

from tests.route_scores import scored, shifts_of, trained_on

if __name__ == "__main__":
    train, test = shifts_of("route-83/train"), shifts_of("route-83/test")
    model = trained_on(train)
    print("Route 83:", scored(model, test))
    others = shifts_of(*(f"other-routes/{name}" for name in ("31", "32", "N1", "N2", "N4")))
    print("Its model on routes 31, 32, N1, N2 and N4:", scored(model, others))
    few = trained_on(train[-10:])
    print("From the last 10 shifts:", scored(few, test))
    for odometer in (0.97, 1.03):
        print(f"All speeds times {odometer}:", scored(model, test, odometer))
        print(f"From 10 shifts, and all speeds times {odometer}:", scored(few, test, odometer))
    route_72, route_33 = shifts_of("other-routes/72"), shifts_of("other-routes/33")
    mixed = trained_on(train[-20:] + route_72[:10] + route_33[:5])
    print("One model of 20, 10 and 5 shifts has loops of", [route.length_m for route in mixed.route_map.routes], "m")
    for name, later in (("83", test), ("72", route_72[10:]), ("33", route_33[5:])):
        print(f"Route {name} in that model:", scored(mixed, later))
