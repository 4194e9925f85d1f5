"""Each page is one HTML file. Browsers will not load modules from file://, so an import map carries them inside."""

import base64
from pathlib import Path
from typing import Any

PAGE_FILES = Path(__file__).parent


def render(folder: Path, template: str, **values: Any) -> str:
    import jinja2

    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(folder), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {}  # keys keep their order
    return environment.get_template(template).render(values)


def _page(template: str, data: dict[str, Any]) -> str:
    modules = {
        f"rarefind/{file.stem}": f"data:text/javascript;base64,{base64.b64encode(file.read_bytes()).decode()}"
        for file in sorted(PAGE_FILES.glob("*.js"))
    }
    return render(PAGE_FILES, template, data=data, import_map={"imports": modules})


def labelling_page(data: dict[str, Any]) -> str:
    return _page("labelling.html", data)


def visits_page(data: dict[str, Any]) -> str:
    return _page("visits.html", data)


def audit_page(data: dict[str, Any]) -> str:
    return _page("audit.html", data)
