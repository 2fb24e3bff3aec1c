"""Where the simulated robot's description and parameters are."""

from pathlib import Path

from mobile_dynamics.errors import InputError

URDF_FILE = Path(__file__).parent / "data" / "striker.urdf"


def find_parameter_file() -> Path:
    """The nodes' parameters for the simulated robot: `config/demo.yaml`.

    It lies beside the package in a checkout, and under the prefix that pip or colcon installs to.
    """
    root = Path(__file__).resolve().parents[2]
    folders = [root, *(prefix / "share" / "mobile_dynamics" for prefix in (root, *root.parents))]
    for folder in folders:
        if (path := folder / "config" / "demo.yaml").is_file():
            return path
    raise InputError(f"config/demo.yaml is not installed near {root}; reinstall mobile_dynamics")
