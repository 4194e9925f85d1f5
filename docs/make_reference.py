"""Write reference.md from the commands' own help. A test checks that it is up to date."""

from pathlib import Path
from typing import Any

import typer

from rarefind.pipeline.cli.app import app

INTRODUCTION = """# Reference

Every command with its flags, as `--help` gives them. [Commands](commands.md) says when to use which.
"""


def row_of(parameter: Any) -> str:
    flags = [word for word in [*parameter.opts, *parameter.secondary_opts] if word.startswith("-")]
    names = ", ".join(f"`{word}`" for word in flags or [parameter.metavar or parameter.name.upper()])
    default = parameter.default
    if parameter.required:
        usual = "needed"
    elif isinstance(default, bool):
        usual = f"`{flags[0 if default else 1]}`" if parameter.secondary_opts else ""
    else:
        usual = "" if default is None else f"`{default}`"
    return f"| {names} | {parameter.help} | {usual} |"


def reference() -> str:
    lines = [INTRODUCTION]
    commands: Any = typer.main.get_command(app)
    for name, command in commands.commands.items():
        lines += [f"## {name}\n", f"{command.help}\n", "| Give | For | By default |", "|---|---|---|"]
        lines += [*map(row_of, command.params), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8", newline="\n")
