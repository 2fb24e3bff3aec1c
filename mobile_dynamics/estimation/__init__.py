"""Estimating how a base and its tool move. Importing it needs no Pinocchio."""

from mobile_dynamics.estimation.aiding import UNKNOWN, AbsolutePose, Velocity
from mobile_dynamics.estimation.imu_noise import Tuning
from mobile_dynamics.estimation.inertial_filter import InertialFilter

__all__ = ["UNKNOWN", "AbsolutePose", "InertialFilter", "Tuning", "Velocity"]
