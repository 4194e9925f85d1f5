"""Pretrained timm networks, from huggingface.co or from a folder."""

import json
import logging
from pathlib import Path
from typing import Any

from ...configs.io.errors import RarefindError

NEEDED_FILES = ("config.json", "model.safetensors")


def load_timm(name: str, **options: Any) -> Any:
    """Only safetensors files are read, so no pickled code runs."""
    import huggingface_hub
    import timm

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        folder = Path(name)
        if not folder.is_dir():
            folder = [Path(huggingface_hub.hf_hub_download(name, file)) for file in NEEDED_FILES][-1].parent
        if missing := [file for file in NEEDED_FILES if not (folder / file).exists()]:
            raise FileNotFoundError(f"it lacks {missing[0]}")
        architecture = _architecture(folder)
        overlay = {"file": str(folder / "model.safetensors")}
        return timm.create_model(architecture, pretrained=True, pretrained_cfg_overlay=overlay, **options)
    except Exception as error:  # the hub, its HTTP client and timm each have their own kinds
        raise RarefindError(
            f"The network '{name}' could not be loaded ({str(error).splitlines()[0][:160]}). Connect to the internet "
            f"once, or download {' and '.join(NEEDED_FILES)} from https://huggingface.co/timm/resnet18.a1_in1k "
            "into a folder and give it with `rarefind scan --backbone FOLDER`."
        ) from error


def _architecture(folder: Path) -> str:
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    tag = config.get("pretrained_cfg", {}).get("tag")
    return f"{config['architecture']}.{tag}" if tag else str(config["architecture"])
