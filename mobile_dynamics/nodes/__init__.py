"""The live host of the pipelines, and the only part of the package that imports rclpy."""
