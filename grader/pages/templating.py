"""The templates of the pages, and their filters."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from grader.markup.rendering import CODE_STYLE, markdown_html, message_html


def points(number: float | None) -> str:
    return "–" if number is None else f"{round(number, 2) + 0.0:.10g}"


_templates = Environment(
    loader=PackageLoader("grader.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(points=points, markdown=markdown_html, message=message_html)
_templates.globals["code_style"] = CODE_STYLE


def render(template: str, **values: Any) -> bytes:
    return _templates.get_template(template).render(values).encode(errors="replace")
