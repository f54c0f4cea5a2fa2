from bench.kube.soak import soak


def test_events_reconnections_relists_and_resyncs_leave_nothing_behind():
    leaks, tasks, changes = soak(events=20_000, relists=20)
    assert (changes > 10_000, tasks) == (True, 0)
    leaks.assert_none(slack=256 * 1024)
