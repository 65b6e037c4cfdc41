"""Learning the map of each route from speed alone."""
