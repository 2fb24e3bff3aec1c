"""Multibody dynamics. Names are imported on first use, so only `Robot` needs Pinocchio."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mobile_dynamics.multibody.robot import Robot

_MODULES = {"Robot": "robot"}

__all__ = ["Robot"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
