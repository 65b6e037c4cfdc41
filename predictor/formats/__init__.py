"""How models and state are stored. What a release has written stays readable in every later one."""
