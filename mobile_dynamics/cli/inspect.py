"""`mobile-dynamics inspect`."""

from pathlib import Path

import click


@click.command("inspect")
@click.argument("bag", type=click.Path(path_type=Path))
@click.option(
    "--write-params",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a commented parameter file for this bag.",
)
@click.option(
    "--urdf",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The robot's URDF or xacro file, if the bag has no robot_description.",
)
@click.option("--force", is_flag=True, help="Replace the parameter file if it exists.")
def command(bag: Path, write_params: Path | None, urdf: Path | None, force: bool) -> None:
    """List a bag's topics, and say what is odd about them."""
    from tqdm import tqdm

    from mobile_dynamics._files import write_text
    from mobile_dynamics.errors import BagError
    from mobile_dynamics.validation.inspection import inspect_bag

    layout = "reading {percentage:3.0f}%|{bar}| {remaining}"
    with tqdm(total=1.0, bar_format=layout, leave=False, delay=1.0, disable=None) as bar:
        inspection = inspect_bag(bag, urdf, lambda done: bar.update(done - bar.n))
    click.echo(inspection.text())
    if write_params is None:
        if inspection.ready or inspection.unfinished:
            click.echo("\n--write-params FILE writes the parameters for these pipelines.")
        return
    if not inspection.ready and not inspection.unfinished:
        raise BagError(f"{bag} has no topic that a pipeline takes; {write_params} is not written")
    if write_params.exists() and write_params.samefile(bag):
        raise BagError(f"{write_params} is the bag itself; choose another name")
    write_text(write_params, inspection.parameters, force)
    step = "Next" if inspection.ready else "Fill it in, and then"
    click.echo(f"\nWrote {write_params}. {step}:\n  {inspection.replay_command(write_params)}")
