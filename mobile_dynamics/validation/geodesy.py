"""Satellite fixes as metres east, north and up."""

import math
from collections.abc import Sequence

import numpy as np

from mobile_dynamics.pipelines.samples import Array, GeoFix, Pose, usable

# The WGS 84 ellipsoid.
_RADIUS = 6_378_137.0
_FLATTENING = 1 / 298.257223563
_ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)
_NO_ORIENTATION = (0.0, 0.0, 0.0, 0.0)


class LocalPlane:
    """The east-north-up frame at the first real fix that it is given."""

    def __init__(self) -> None:
        self._origin: tuple[Array, Array] | None = None
        self._altitude = 0.0

    def poses(self, fixes: Sequence[GeoFix]) -> list[Pose]:
        """The real fixes as positions. One without an altitude keeps the last that was known."""
        poses = []
        for fix in filter(_is_real, fixes):
            if usable(fix.altitude):
                self._altitude = fix.altitude
            latitude, longitude = math.radians(fix.latitude), math.radians(fix.longitude)
            point = _earth_centred(latitude, longitude, self._altitude)
            if self._origin is None:
                self._origin = point, _east_north_up(latitude, longitude)
            origin, axes = self._origin
            poses.append(Pose(fix.stamp, fix.frame, axes @ (point - origin), _NO_ORIENTATION))
        return poses


def _is_real(fix: GeoFix) -> bool:
    """Receivers without a fix often send latitude and longitude 0 under a good status."""
    in_range = abs(fix.latitude) <= 90 and abs(fix.longitude) <= 360
    return fix.valid and in_range and (fix.latitude != 0 or fix.longitude != 0)


def _earth_centred(latitude: float, longitude: float, altitude: float) -> Array:
    sine = math.sin(latitude)
    normal = _RADIUS / math.sqrt(1 - _ECCENTRICITY_SQUARED * sine**2)
    from_axis = (normal + altitude) * math.cos(latitude)
    along_axis = (normal * (1 - _ECCENTRICITY_SQUARED) + altitude) * sine
    return np.array([from_axis * math.cos(longitude), from_axis * math.sin(longitude), along_axis])


def _east_north_up(latitude: float, longitude: float) -> Array:
    east = np.array([-math.sin(longitude), math.cos(longitude), 0.0])
    level = math.cos(latitude)
    up = np.array([level * math.cos(longitude), level * math.sin(longitude), math.sin(latitude)])
    return np.array([east, np.cross(up, east), up])
