"""The pipelines by name. Each is imported on demand, so that kinematics needs no Pinocchio."""

from importlib import import_module
from typing import Any

from mobile_dynamics.errors import ParameterError, suggest
from mobile_dynamics.pipelines.base import Pipeline

REPLAYED = ("kinematics", "dynamics", "impact")
"""The pipelines that run on bags. One may take the outputs of those before it."""

NAMES = (*REPLAYED, "multibody")


def pipeline_type(name: str) -> type[Pipeline[Any]]:
    """The class `<Name>Pipeline` of the module or package `pipelines.<name>`."""
    if name not in NAMES:
        raise ParameterError(f"there is no pipeline {name!r}; {suggest(name, NAMES)}")
    module = import_module(f"mobile_dynamics.pipelines.{name}")
    found: type[Pipeline[Any]] = getattr(module, f"{name.capitalize()}Pipeline")
    return found
