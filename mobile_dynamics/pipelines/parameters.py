"""Declaring parameters once, for validation, ROS descriptors and the reference alike."""

import math
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from types import NoneType, UnionType
from typing import Any

from mobile_dynamics.errors import ParameterError, suggest

_KIND_NAMES = {float: "number", int: "integer", bool: "true or false", str: "text"}


@dataclass(frozen=True)
class Parameter:
    """One parameter. A default of None means that it is unset until the user gives it."""

    name: str
    kind: type
    default: Any
    doc: str
    unit: str = ""
    minimum: float | None = None
    above: float | None = None
    maximum: float | None = None
    choices: tuple[Any, ...] = ()
    is_list: bool = False
    length: int | None = None
    live: bool = False

    @property
    def expected(self) -> str:
        """What a value must be, in words."""
        if self.choices:
            return "one of " + ", ".join(str(choice) or '""' for choice in self.choices)
        limits = ((">", self.above), (">=", self.minimum), ("<=", self.maximum))
        bounds = " and ".join(f"{sign} {value:g}" for sign, value in limits if value is not None)
        single = " ".join(part for part in (_KIND_NAMES[self.kind], bounds, self.unit) if part)
        if not self.is_list:
            return single
        return f"list of {self.length}, each {single}" if self.length else f"list, each {single}"

    def parse(self, value: object) -> Any:
        """The value in its declared type. Integers pass for reals, and choices in any case."""
        try:
            if not self.is_list:
                return self._parse_single(value)
            if isinstance(value, str) or not isinstance(value, Sequence):
                raise ValueError
            if self.length is not None and len(value) != self.length:
                raise ValueError
            return tuple(self._parse_single(item) for item in value)
        except (ValueError, OverflowError):
            shown = "empty" if value is None else f"{value!r:.120}"
            if isinstance(value, str) and self.kind is not str:
                shown = f"the text {shown}"
            raise ParameterError(f"{self.name} is {shown}; expected: {self.expected}") from None

    def _parse_single(self, value: Any) -> Any:
        if self.kind is float and type(value) is int:
            value = float(value)
        if not isinstance(value, self.kind) or isinstance(value, bool) != (self.kind is bool):
            raise ValueError
        if self.choices:
            value = value.lower() if isinstance(value, str) else value
            if value not in self.choices:
                raise ValueError
        elif isinstance(value, int | float) and not self._in_range(value):
            raise ValueError
        return value

    def _in_range(self, value: float) -> bool:
        return (
            math.isfinite(value)
            and (self.above is None or value > self.above)
            and (self.minimum is None or value >= self.minimum)
            and (self.maximum is None or value <= self.maximum)
        )


def parameter(default: Any, doc: str, **details: Any) -> Any:
    """Declare a field of a settings dataclass; `details` are further fields of `Parameter`.

    The field's annotation gives the type: float, int, bool, str or a tuple of one of them,
    with `| None` when there is no default.
    """
    return field(
        default=default, metadata={"parameter": Parameter("", str, default, doc, **details)}
    )


def declared(settings_type: type) -> list[Parameter]:
    """The parameters of a settings dataclass, in the order of its fields."""
    hints = typing.get_type_hints(settings_type)
    parameters = []
    for item in fields(settings_type):
        kind = hints[item.name]
        if isinstance(kind, UnionType):
            (kind,) = (option for option in typing.get_args(kind) if option is not NoneType)
        is_list = typing.get_origin(kind) is tuple
        kind = typing.get_args(kind)[0] if is_list else kind
        parameters.append(
            replace(item.metadata["parameter"], name=item.name, kind=kind, is_list=is_list)
        )
    return parameters


def require(settings: Any, name: str, reason: str) -> Any:
    """The value of a parameter that has no default, and that `reason` needs."""
    value = getattr(settings, name)
    if value is None:
        (expected,) = (item.expected for item in declared(type(settings)) if item.name == name)
        raise ParameterError(f"{name} is not set, and {reason} needs it; expected: {expected}")
    return value


def describe_unknown(name: str, known: Sequence[str], aliases: Mapping[str, str]) -> str:
    """The warning for a key that no parameter has."""
    hint = f"did you mean {aliases[name]!r}?" if name in aliases else suggest(name, known)
    return f"unknown parameter {name!r} is ignored; {hint}"
