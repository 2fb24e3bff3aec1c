"""Looking into a stranger's bag: what is in it, what is odd, and the parameters that replay it."""

from mobile_dynamics.validation.inspection.findings import Finding
from mobile_dynamics.validation.inspection.summary import Inspection, inspect_bag

__all__ = ["Finding", "Inspection", "inspect_bag"]
