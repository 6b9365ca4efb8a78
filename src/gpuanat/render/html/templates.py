"""Fills the templates. Every value is escaped, unless it is `Markup`."""

from __future__ import annotations

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from gpuanat.core import units
from gpuanat.core.titles import device_title
from gpuanat.core.version import __version__
from gpuanat.render import charts
from gpuanat.render.charts import svg
from gpuanat.render.html import addresses, markup, rows, views
from gpuanat.render.wording import batch_phrases, phrases, places, step_phrases

_STYLES = ("shared.css", "page.css", "phone.css", "print.css")
_SCRIPTS = ("address.js", "tables.js", "charts.js", "search.js", "page.js")
# It hides the views at once, so that the browser does not lay them all out while it loads.
_FIRST_SCRIPT = Markup('document.body.classList.add("live")')


def render_page(template: str, **values: object) -> str:
    script = assets(*_SCRIPTS)
    return render(
        template,
        style=assets(*_STYLES),
        script=script,
        first_script=_FIRST_SCRIPT,
        script_hashes=Markup(" ".join(map(_allowed, (_FIRST_SCRIPT, script)))),
        version=__version__,
        backdrops=markup.Backdrops(),
        **values,
    )


def _allowed(script: str) -> str:
    """How the page's security policy names a script that may run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def assets(*names: str) -> Markup:
    return Markup("".join(map(_asset, names)))


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _as_text(value: object) -> object:
    return markup.plain(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = markup.prose
    environment.globals.update(
        units=units,
        device_title=device_title,
        phrases=phrases,
        step_phrases=step_phrases,
        places=places,
        batch=batch_phrases,
        addresses=addresses,
        markup=markup,
        rows=rows,
        views=views,
        svg=svg,
        charts=charts,
    )
    return environment
