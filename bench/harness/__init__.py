"""How a scenario is written down and run."""
