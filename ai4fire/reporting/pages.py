"""Self-contained HTML pages. Templates escape everything, and the page may load nothing from outside."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from ai4fire.data.disk import replacing


def _svg_url(svg: bytes | str) -> str:
    """An SVG shown through <img> can run no script."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode() if isinstance(svg, str) else svg).decode()


def write_page(template: str, out: Path, **values: Any) -> Path:
    """Render one of `templates/`, each of which extends `page.html`."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["svg_url"] = _svg_url
    with replacing(out) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(pages.get_template(template).generate(values))
    return out
