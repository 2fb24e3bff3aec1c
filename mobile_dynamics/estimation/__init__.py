"""The parts with which the dynamics pipeline estimates how a base and its tool move.

They are not a public interface; `pipelines.dynamics.DynamicsPipeline` is. Only the modules about
the tool and the joints' loads need Pinocchio.
"""

__all__: list[str] = []
