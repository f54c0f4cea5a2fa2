"""The five out-of-memory failures that plain `pytest --benchmark-only` replays."""
