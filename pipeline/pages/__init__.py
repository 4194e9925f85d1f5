"""Each page is one HTML file. Browsers will not load modules from file://, so an import map carries them inside."""

import base64
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

PAGE_FILES = Path(__file__).parent
DATA = re.compile(r'<script type="application/json" id="data">([^<]*)</script>')
LIBRARIES = {"preact": "preact.js", "preact/hooks": "preact-hooks.js", "htm": "htm.js"}


def render(folder: Path, template: str, **values: Any) -> str:
    import jinja2

    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(folder), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {}  # keys keep their order
    return environment.get_template(template).render(values)


@cache
def _modules(pattern: str) -> dict[str, str]:
    files = sorted(PAGE_FILES.glob(pattern))
    return {f"rarefind/{file.relative_to(PAGE_FILES).with_suffix('').as_posix()}": _as_address(file) for file in files}


def _as_address(file: Path) -> str:
    return f"data:text/javascript;base64,{base64.b64encode(file.read_bytes()).decode()}"


def _page(template: str, data: dict[str, Any]) -> str:
    modules = _modules("*.js")
    uses_preact = bool(data.get("is_served")) or template == "visits.html"
    if uses_preact:
        modules = modules | {name: _as_address(PAGE_FILES / "vendor" / file) for name, file in LIBRARIES.items()}
    if data.get("is_served"):
        modules = modules | _modules("app/*.js")
    return render(PAGE_FILES, template, data=data, import_map={"imports": modules}, uses_preact=uses_preact)


def app_page(data: dict[str, Any]) -> str:
    return _page("app.html", data | {"is_served": True, "is_app": True})


def labelling_page(data: dict[str, Any]) -> str:
    # A list that an earlier release wrote has its species in the order of their keys.
    species = [{"key": key if key < 10 else None, **each} for key, each in enumerate(data.get("species", ()), 1)]
    return _page("labelling.html", data | {"species": species})


def visits_page(data: dict[str, Any]) -> str:
    species_field = next((name for name in data["fields"] if name.casefold() == "species"), "")
    return _page("visits.html", data | {"species_field": species_field})


def data_of(page: str) -> dict[str, Any]:
    """What a page was made from. Raises ValueError if it is not one of these pages."""
    found = DATA.search(page)
    data = json.loads(found[1]) if found else None
    if not isinstance(data, dict):
        raise ValueError("it holds no list")
    return data


def audit_page(data: dict[str, Any]) -> str:
    return _page("audit.html", data)
