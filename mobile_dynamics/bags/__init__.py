"""The offline host: reading and writing bags, and running the pipelines on them, without ROS."""

from mobile_dynamics.bags.reader import Bag
from mobile_dynamics.bags.replay import Replay
from mobile_dynamics.bags.writer import BagWriter

__all__ = ["Bag", "BagWriter", "Replay"]
