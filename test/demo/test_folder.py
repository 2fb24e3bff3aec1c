import pytest

pytest.importorskip("pinocchio")

from mobile_dynamics.demo.folder import prepare_folder
from mobile_dynamics.errors import InputError


def earlier_demo(out):
    folder = prepare_folder(out, force=False)
    folder.logs.mkdir()
    (folder.logs / "simulator.log").write_text("earlier")
    return folder


def test_without_out_each_run_gets_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len({earlier_demo(None).root for _ in range(3)}) == 3
    assert len(list(tmp_path.glob("out/demo-*/live/logs/simulator.log"))) == 3


def test_only_force_replaces_an_earlier_demo_and_nothing_else(tmp_path):
    log = earlier_demo(tmp_path).logs / "simulator.log"
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="--force"):
        prepare_folder(tmp_path, force=False)
    assert log.exists()
    prepare_folder(tmp_path, force=True)
    assert not log.exists()
    assert (tmp_path / "notes.txt").exists()


@pytest.mark.parametrize("name", ["live/mine.txt", "report.html", "bag/mine.mcap"])
def test_even_force_leaves_the_users_files_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).touch()
    with pytest.raises(InputError, match="in the way"):
        prepare_folder(tmp_path, force=True)
    assert (tmp_path / name).exists()
