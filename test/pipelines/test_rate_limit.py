from random import Random

import pytest

from mobile_dynamics.pipelines.rate_limit import RateLimit
from mobile_dynamics.pipelines.samples import SECOND


@pytest.mark.parametrize(
    ("given", "rate", "passed"),
    [(1000, 0, 1000), (1000, 100, 100), (1000, 30, 30), (50, 100, 50), (125, 100, 100)],
)
def test_an_output_is_thinned_by_its_stamps(given, rate, passed):
    limit = RateLimit(rate)
    count = sum(map(limit.due, range(100 * SECOND, 110 * SECOND, SECOND // given)))
    assert count == pytest.approx(10 * passed, abs=1)


def test_an_input_at_the_rate_loses_nothing_to_jitter():
    limit, random = RateLimit(100), Random(0)
    grid = range(100 * SECOND, 110 * SECOND, SECOND // 100)
    assert all(limit.due(stamp + random.randint(-(10**6), 10**6)) for stamp in grid)
