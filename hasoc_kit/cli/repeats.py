"""click keeps the last value of an option that is given twice. Here that is an error, so that none is lost."""

import copy
from functools import partial

import click


def refuse_repeated_options(command: click.Command) -> None:
    """For the command and, if it is a group, for those that it holds."""
    command.parse_args = partial(_parse_args, command)  # type: ignore[method-assign]
    for each in getattr(command, "commands", {}).values():
        refuse_repeated_options(each)


def _parse_args(command: click.Command, ctx: click.Context, args: list[str]) -> list[str]:
    """Parses twice: first with a copy of the command whose options all collect their values."""
    collecting = copy.copy(command)
    collecting.params = [copy.copy(param) for param in command.params]
    single = [each for each in collecting.params if isinstance(each, click.Option) and not each.multiple]
    for option in single:
        option.multiple = True
    given = {} if ctx.resilient_parsing else collecting.make_parser(ctx).parse_args(list(args))[0]
    for option in single:
        if len(set(given.get(option.name, ()))) > 1:
            raise click.UsageError(f"{option.opts[0]} is given twice, with different values. Give it once.", ctx)
    return type(command).parse_args(command, ctx, args)
