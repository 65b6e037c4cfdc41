"""Where on its route the bus is, from speed alone."""
