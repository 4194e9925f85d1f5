"""The `rarefind` command. Commands only parse, call `Project` and print."""

import gc
import io
import os
import sys

from ...configs.io.errors import RarefindError
from ...configs.io.files import explain

INTERRUPTED = 130


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # an old console cannot show every file name
    gc.set_threshold(200_000)  # a large project loads many small objects, none of them garbage
    from .app import app

    try:
        app(prog_name="rarefind")
    except RarefindError as error:
        sys.exit(str(error))
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        sys.exit(explain(error))
    except SystemExit as leaving:
        if leaving.code == INTERRUPTED:
            print("Stopped. Finished work is kept: run the command again to go on.", file=sys.stderr)
        raise
