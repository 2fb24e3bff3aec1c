"""The impact node's job: force pulses in, each hit's impulse and the object's velocity out."""

from mobile_dynamics.pipelines.impact.pipeline import ImpactPipeline

__all__ = ["ImpactPipeline"]
