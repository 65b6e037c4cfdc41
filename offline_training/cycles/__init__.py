"""Representative driving cycles, built from real snippets."""
