"""A page as self-contained HTML. The templates escape every string."""

import base64
import functools

import jinja2

from riskbound.core.version import __version__
from riskbound.report.page import Bar, Figure, Page, body, prose_columns, shown


def render(page: Page) -> str:
    """A whole document, with the figures inside it."""
    images = [(figure.title, _data_address(figure)) for figure in page.figures]
    return _templates().get_template("report.html").render(page=page, images=images, version=__version__)


def render_fragment(page: Page) -> str:
    """The claim and its tables, for a notebook."""
    return _templates().get_template("fragment.html").render(page=page)


def _data_address(figure: Figure) -> str:
    from riskbound.report.plots import image

    return "data:image/svg+xml;base64," + base64.b64encode(image(figure, "svg")).decode()


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("riskbound.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        body=body,
        shown=shown,
        prose_columns=prose_columns,
        kind=lambda block: type(block).__name__,
        share=lambda value: f"{100 * min(max(value, 0), 1):.1f}%",
    )
    environment.tests["bar"] = lambda cell: isinstance(cell, Bar)
    return environment
