"""Commands in; the vehicle's state, odometry and predicted path out."""

from mobile_dynamics.pipelines.kinematics.pipeline import KinematicsPipeline

__all__ = ["KinematicsPipeline"]
