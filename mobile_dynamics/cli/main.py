"""The root command, and the one place where an error becomes a line and an exit code."""

import gc
import sys

import click

from mobile_dynamics import __version__
from mobile_dynamics._process import BAD_INPUT, use_one_blas_thread
from mobile_dynamics.cli._groups import LazyGroup
from mobile_dynamics.errors import MobileDynamicsError, one_line


@click.group(
    cls=LazyGroup,
    modules={name: name for name in ("demo", "replay", "inspect", "calibrate", "simulate")},
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def cli() -> None:
    """Kinematics, dynamics and impacts of a mobile manipulator, on bags and in simulation."""


def main() -> None:
    use_one_blas_thread()
    gc.set_threshold(50_000)  # Samples have no cycles; searching them cost 5 % of a replay.
    try:
        cli(prog_name="mobile-dynamics")
    except (MobileDynamicsError, OSError) as error:
        click.echo(f"error: {one_line(error)}", err=True)
        sys.exit(BAD_INPUT)
