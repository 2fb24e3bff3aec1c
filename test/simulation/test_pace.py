import pytest

pytest.importorskip("pinocchio")

from mobile_dynamics.pipelines.samples import SECOND
from mobile_dynamics.simulation.pace import Pace


def test_time_waits_for_a_slow_listener_but_not_for_an_absent_or_dead_one():
    wall = [50 * SECOND]
    pace = Pace(lambda: wall[0])
    wall[0] += 2 * SECOND
    assert pace.allowed() == 2 * SECOND
    pace.hear(SECOND)
    assert pace.allowed() == SECOND + SECOND // 10
    pace.hear(2 * SECOND)
    assert pace.allowed() == 2 * SECOND
    wall[0] += 6 * SECOND
    assert pace.allowed() == 8 * SECOND
