"""What any layer may use: policies that must be the same everywhere."""
