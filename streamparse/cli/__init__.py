"""The `streamparse` command. Each subcommand is the `command` of the module with its name."""

import os
import signal
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from streamparse.cli.advice import note_command
from streamparse.cli.failures import reporting_failures
from streamparse.cli.terminal import note

# The summaries stand here so that --help imports none of the commands.
_COMMANDS = {
    "select": "Print the values that a JSONPath selects.",
    "shape": "Show what is in a JSON file, and which path to use.",
    "validate": "Check that files are JSON, and show where they are not.",
    "ec2": "EC2 instance types and their prices.",
    "aws": "Prices, services and regions from the AWS Price List.",
    "kube": "List and watch Kubernetes resources.",
    "openapi": "Build, merge and serve OpenAPI documents.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name and command:
            note_command(ctx, command, [name, *rest])
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Python gives None for a stream that was closed, as a daemon's may be.
        for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
            if getattr(sys, name) is None:
                setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
        with reporting_failures():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # Dying by an exception removes the half-written draft of an output file.
        previous = signal.signal(signal.SIGTERM, _exit_on_signal)
        try:
            with reporting_failures(), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
                return super().invoke(ctx)
        finally:
            signal.signal(signal.SIGTERM, previous)


def _exit_on_signal(number: int, frame: object) -> None:
    raise SystemExit(128 + number)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="streamparse-json", prog_name="streamparse")
def main() -> None:
    """Read JSON of any size in a little memory."""
