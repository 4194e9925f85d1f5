"""The folder for what belongs to one account on this computer, and must not travel with a project."""

import os
from pathlib import Path


def home_folder() -> Path:
    """It is made if need be, for this account's eyes only."""
    folder = Path(os.environ.get("RAREFIND_HOME") or Path.home() / ".rarefind")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
