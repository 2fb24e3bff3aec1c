"""Messages to samples and back, for the classes of rclpy and of rosbags alike."""

from mobile_dynamics.messages.decoding import DECODERS
from mobile_dynamics.messages.encoding import Encoder, MessageKit

__all__ = ["DECODERS", "Encoder", "MessageKit"]
