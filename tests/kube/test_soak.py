from bench.kube.soak import soak


def test_events_reconnections_relists_and_resyncs_leave_nothing_behind():
    leaks, calls = soak(events=30_000, relists=20)
    assert calls > 10_000
    leaks.assert_none(slack=256 * 1024)
