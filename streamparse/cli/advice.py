"""The library's messages give advice in Python. This rewrites it for the running command."""

import re
from typing import NamedTuple

import click

_KEY = "streamparse.command"

# Keyword arguments that are options here, where a command has them.
_KEYWORD = re.compile(r"\b([a-z][a-z_]+)=True\b|\b(max_item_size)\b")
_REWORDED = {
    "keep the last items in a collections.deque": "pipe the output to tail",
    "read that value with first()": "select that value first",
    ", and on_error must hold it": "",
    "region= or --region": "--region",
    "offline and stale_ok": "--offline and --stale-ok",
}
_OPTION_AND_KEYWORD = re.compile(r"(--[a-z-]+) \([a-z_]+=True\)")
_ASIDE_WITH_KEYWORD = re.compile(r" \([^()]*\bpass [a-z_]+=[^()]*\)")
_CLAUSE_IN_PYTHON = re.compile(r"[:;,] (?:or )?pass [^'\"]*?(?:\w\(|\w=|open file).*$")


class RunningCommand(NamedTuple):
    words: tuple[str, ...] = ()
    """Such as `("aws", "prices")`."""
    options: frozenset[str] = frozenset()


def note_command(context: click.Context, command: click.Command, words: list[str]) -> None:
    """Record which command `words` run, as its own context is gone when it has failed."""
    count = 1
    while isinstance(command, click.Group) and count < len(words):
        command = command.get_command(context, words[count]) or click.Command(None)
        count += 1
    options = frozenset(name for parameter in command.params for name in parameter.opts)
    context.meta[_KEY] = RunningCommand(tuple(words[:count]), options)


def _running() -> RunningCommand:
    context = click.get_current_context(silent=True)
    command: RunningCommand = (context and context.meta.get(_KEY)) or RunningCommand()
    return command


def for_a_shell(message: str) -> str:
    """Name options in place of keywords, and leave out the advice that has no option."""
    options = _running().options

    def as_option(keyword: re.Match[str]) -> str:
        option = "--" + (keyword[1] or keyword[2]).replace("_", "-")
        if option in options:
            return option
        return keyword[0] if keyword[1] else "the limit"

    for in_python, in_a_shell in _REWORDED.items():
        message = message.replace(in_python, in_a_shell)
    message = _KEYWORD.sub(as_option, _OPTION_AND_KEYWORD.sub(r"\1", message))
    return _CLAUSE_IN_PYTHON.sub("", _ASIDE_WITH_KEYWORD.sub("", message))


def for_an_archive(format: str) -> str:
    """How to read a "zip" or "tar" archive of several files with the running command."""
    words, options = _running()
    if "--member" in options:
        return "choose its files with --member, such as --member '*.json'"
    command = " ".join(("streamparse", *words, "-"))
    unpack = "unzip -p" if format == "zip" else "tar -xOf"
    return f"unpack it, or pipe one file in: {unpack} ARCHIVE NAME | {command}"
