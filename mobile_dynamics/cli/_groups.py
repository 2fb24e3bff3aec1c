"""A command group whose commands live in modules of their own."""

from importlib import import_module
from typing import Any

import click

INTERRUPTED = 130


class LazyGroup(click.Group):
    """Finds each command as `command` in the module of this package that `modules` names."""

    def __init__(self, *args: Any, modules: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._modules:
            return None
        command: click.Command = import_module(f"{__package__}.{self._modules[cmd_name]}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args and not ctx.resilient_parsing:
            # From 8.2 on, Click raises the help as a usage error, which would be folded.
            click.echo(ctx.get_help())
            ctx.exit()
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            # Click would exit with 1, which here means that an expectation failed.
            click.echo("interrupted", err=True)
            ctx.exit(INTERRUPTED)
