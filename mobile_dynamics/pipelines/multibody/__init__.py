"""Playing a mechanism in real time."""

from mobile_dynamics.pipelines.multibody.pipeline import MultibodyPipeline

__all__ = ["MultibodyPipeline"]
