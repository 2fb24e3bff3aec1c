import pytest


@pytest.fixture
def probe():
    from ros_harness import Probe

    with Probe() as probe:
        yield probe
