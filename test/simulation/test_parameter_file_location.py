"""The demo's parameter file is found wherever an installer has put it."""

import pytest

pytest.importorskip("pinocchio")

from mobile_dynamics.errors import InputError
from mobile_dynamics.simulation import files, find_parameter_file

SHARED = "share/mobile_dynamics/config"
LAYOUTS = {
    "checkout": ("", "config"),
    "wheel": ("lib/python3.12/site-packages", SHARED),
    "pip --target": ("", SHARED),
    "colcon on Ubuntu 22.04": ("local/lib/python3.10/dist-packages", SHARED),
}


def pretend_to_be_in(folder, monkeypatch):
    monkeypatch.setattr(files, "__file__", str(folder / "mobile_dynamics/simulation/files.py"))


@pytest.mark.parametrize(("packages", "config"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(tmp_path, monkeypatch, packages, config):
    expected = tmp_path / config / "demo.yaml"
    expected.parent.mkdir(parents=True)
    expected.touch()
    pretend_to_be_in(tmp_path / packages, monkeypatch)
    assert find_parameter_file() == expected


def test_a_missing_file_is_named(tmp_path, monkeypatch):
    pretend_to_be_in(tmp_path, monkeypatch)
    with pytest.raises(InputError, match="demo.yaml is not installed"):
        find_parameter_file()
