import os
from importlib.util import find_spec
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.reader.support")

# The benchmarks load this file too, and their extra has no Hypothesis.
if find_spec("hypothesis"):
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "seeded",
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of outside test sets, which the project does not ship."""
    if not os.environ.get("STREAMPARSE_CORPUS"):
        pytest.skip("set STREAMPARSE_CORPUS to the folder of outside test sets")
    return Path(os.environ["STREAMPARSE_CORPUS"]).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("STREAMPARSE_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"STREAMPARSE_NO_SKIPS is set, and this test skipped: {report.longrepr}"
    return report
