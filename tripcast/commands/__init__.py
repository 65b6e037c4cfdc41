"""One module a command, each with a docstring, `EXAMPLE`, `add_arguments` and `execute`."""
