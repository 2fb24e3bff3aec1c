"""The dynamics pipeline: how the base and its tool are moving."""

from mobile_dynamics.pipelines.dynamics.pipeline import DynamicsPipeline

__all__ = ["DynamicsPipeline"]
