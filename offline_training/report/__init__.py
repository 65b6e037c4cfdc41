"""The training report and the plot of a shift. Needs the `offline` extra."""
