"""Prints every command, flag, public parameter and export of the rarefind that is installed, one a line."""

import inspect

import typer

from rarefind import pipeline
from rarefind.pipeline.cli.app import app
from rarefind.pipeline.results.exports import EXPORTS


def surface():
    for name, command in typer.main.get_command(app).commands.items():
        for parameter in command.params:
            spellings = [word for word in [*parameter.opts, *parameter.secondary_opts] if word.startswith("-")]
            yield from (f"rarefind {name} {word}" for word in spellings or [f"<{parameter.name}>"])
    yield from (f"rarefind export {name}" for name in EXPORTS)
    yield from (f"name {name}" for name in pipeline.__all__)
    methods = {f"Project.{name}": getattr(pipeline.Project, name) for name in dir(pipeline.Project) if name[0] != "_"}
    for name, function in {"Project": pipeline.Project, "cover": pipeline.cover, **methods}.items():
        for place, parameter in enumerate(inspect.signature(function).parameters.values()):
            is_positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            yield f"{name} {parameter.replace(annotation=parameter.empty)}" + (f" at {place}" if is_positional else "")


if __name__ == "__main__":
    print("\n".join(sorted(surface())))
