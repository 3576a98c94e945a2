"""A page and its parts. They hold plain text, and the templates escape all of it."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from benchseal.base.console import printable
from benchseal.reporting.blocks import Block, Heading
from benchseal.reporting.html.charts import Chart
from benchseal.version import __version__

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Lead:
    """The figure that a page is about, and what it means."""

    figure: str
    label: str
    meaning: str = ""
    measure: str = ""  # what the score is, for a reader who has never seen one


@dataclass(frozen=True)
class Fold:
    """Blocks that stay out of the way until they are asked for."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Explorer:
    """The place of the question explorer. `data` is JSON without a `<` in it."""

    data: str


@dataclass(frozen=True)
class Custom:
    """A part that a feature draws with a template and a style sheet of its own. The template gets `value`."""

    template: Path
    value: object
    style: Path | None = None

    def draw(self) -> str:
        return _template_at(self.template).render(value=self.value)


Part = Block | Chart | Lead | Fold | Explorer | Custom


@dataclass(frozen=True)
class Section:
    """One with no parts is left out."""

    title: str
    parts: Sequence[Part]
    narrow: bool = False  # two of these stand side by side on a wide screen
    listed: bool = True  # among the links at the top


@dataclass(frozen=True)
class Page:
    title: str
    opening: Sequence[Part]
    subtitle: str = ""
    sections: Sequence[Section] = ()
    footer: Sequence[Block] = ()


def to_html(title: str, blocks: Iterable[Block]) -> str:
    """The first block, if it is a heading, stands for the title."""
    listed = list(blocks)
    return render(Page(title, listed[1:] if listed and isinstance(listed[0], Heading) else listed))


def render(page: Page) -> str:
    sections = [section for section in page.sections if section.parts]
    parts = [*page.opening, *(part for section in sections for part in section.parts)]
    explores = any(isinstance(part, Explorer) for part in parts)
    own_styles = dict.fromkeys(part.style for part in parts if isinstance(part, Custom) and part.style)
    style = _static("page.css", "charts.css", *["explorer.css"] * explores, *own_styles)
    script = _static("questions.js", "explorer.js") if explores else ""
    # Only this very style and script may run, and nothing may be fetched, whatever text the page holds.
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_hashed(style)}"
    policy += f"; script-src {_hashed(script)}" if script else ""
    return (
        _environment()
        .get_template("page.html")
        .render(page=page, sections=sections, style=style, script=script, policy=policy, version=__version__)
    )


def compile_templates() -> None:
    for name in _environment().list_templates():
        _environment().get_template(name)


@cache
def _template_at(file: Path) -> Template:
    return _environment().from_string(file.read_text(encoding="utf-8"))


def _static(*names: str | Path) -> str:
    """The text of files in static/, or at whole paths."""
    return "\n".join((_HERE / "static" / name).read_text(encoding="utf-8") for name in names)


def _hashed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # each template is compiled to be used once
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda part: type(part).__name__.lower()
    environment.tests["figures"] = lambda column, table: table.holds_figures(column)
    return environment
