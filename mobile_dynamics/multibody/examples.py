"""The mechanisms that come with the package."""

from pathlib import Path

from mobile_dynamics.errors import InputError, suggest

NAMES = ("baton", "four_bar", "flexible_arm")


def example_urdf(name: str) -> Path:
    """The URDF file of "baton", "four_bar" or "flexible_arm"."""
    if name not in NAMES:
        raise InputError(f"there is no example {name!r}; {suggest(name, NAMES)}")
    return Path(__file__).parent / "data" / f"{name}.urdf"
