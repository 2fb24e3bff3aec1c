"""What the command refuses before it starts anything. This needs no ROS."""

import subprocess
import sys

import pytest

WITHOUT_ROS = (
    "import sys; sys.modules['rclpy'] = None; import mobile_dynamics.cli.main as m; m.main()"
)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], 'pip install ".[ros]"'),
        (["--duration", "0"], "--duration is 0; expected 1 to 3600 s"),
        (["--duration", "nan"], "--duration is nan"),
    ],
)
def test_one_line_names_the_cause(tmp_path, arguments, cause):
    command = [sys.executable, "-c", WITHOUT_ROS, "demo", "--out", tmp_path / "out", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()
