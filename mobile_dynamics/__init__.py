"""How a mobile manipulator will move, how it is moving, and what happened when it hit something."""

__version__ = "0.1.0"
