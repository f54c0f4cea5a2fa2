import pytest

pytest.register_assert_rewrite("tests.arrow.support")


@pytest.fixture
def tiny_batches(monkeypatch):
    """Two items to a batch, and a guess from the first batch: so the third item is late."""
    monkeypatch.setattr("streamparse.arrow.batches.ENOUGH_ROWS", 2)
    monkeypatch.setattr("streamparse.arrow.batches.MOST_ROWS", 2)
    monkeypatch.setattr("streamparse.arrow.batches._UNTRACKED_SCALE", 1)
    monkeypatch.setattr("streamparse.arrow.passes.HEAD_BATCHES", 1)
