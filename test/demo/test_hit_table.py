import pytest

from mobile_dynamics.demo.hit_table import HEADER, HitTable
from mobile_dynamics.pipelines.samples import SECOND, Diagnostics, Level, Status


def event(time, speed, valid="true", **more):
    values = {"valid": valid, "object_speed": str(speed), **more}
    return Diagnostics(round(time * SECOND), "", [Status(Level.OK, "", "too slow", values)])


@pytest.fixture
def lines():
    return []


@pytest.fixture
def table(lines):
    return HitTable(lines.append)


def test_a_line_comes_when_both_are_in_whichever_is_first(table, lines):
    table.add_truth(event(4.6, 2.0, impulse="0.9"))
    assert not table.complete
    table.add_estimate(event(4.601, 2.1))
    table.add_estimate(event(8.599, 0.99))
    table.add_truth(event(8.6, 1.0))
    assert " ".join(lines[0].split()) == "1 2.100 2.000 - 0.900 - - - - +5.0 %"
    assert lines[1].endswith("-1.0 %")
    assert len(lines[0]) == len(HEADER[1])
    assert table.complete
    assert table.problems() == []


def test_lost_invalid_and_invented_hits_are_problems(table, lines):
    table.add_truth(event(4.6, 2.0))
    table.add_truth(event(8.6, 2.0))
    table.add_estimate(event(8.6, 2.0, valid="false"))
    table.add_estimate(event(6.0, 1.0))
    assert lines == ["  invalid event: too slow"]
    assert table.problems() == [
        "hit 1 was lost",
        "hit 2 was lost",
        "the impact at stamp 6.000 did not happen",
    ]
