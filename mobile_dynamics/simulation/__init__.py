"""The demo's robot: it drives, swings and strikes a ball, and yields its sensors' samples."""

from mobile_dynamics.simulation.files import URDF_FILE, find_parameter_file
from mobile_dynamics.simulation.hits import Hit
from mobile_dynamics.simulation.simulation import TOPICS, Simulation

__all__ = ["TOPICS", "URDF_FILE", "Hit", "Simulation", "find_parameter_file"]
