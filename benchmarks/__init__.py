"""Measurements of speed and accuracy that regenerate the tables in docs/."""
