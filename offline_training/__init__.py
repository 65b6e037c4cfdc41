"""The laptop side: clustering, counting, evaluation, driving cycles and the report."""
