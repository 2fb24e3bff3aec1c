"""`python -m mobile_dynamics.nodes NAME --ros-args ...` starts a node without its executable."""

import sys

from mobile_dynamics.nodes.main import NODES

if len(sys.argv) < 2 or sys.argv[1] not in NODES:
    sys.exit(f"usage: python -m mobile_dynamics.nodes {{{','.join(NODES)}}} [--ros-args ...]")
NODES[sys.argv.pop(1)]()
