import re
from pathlib import Path

import pytest

import riskbound as rb
from support.transcripts import opening_lines, rerun

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def without_figures(lines):
    return [re.sub(r"\d[\d,.]*", "#", line) for line in lines]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_say_what_the_page_shows(page):
    # A fitted model's figures vary with the version of scikit-learn.
    shown, given = opening_lines(page.read_text("utf-8")), opening_lines(rerun(page))
    assert without_figures(given) == without_figures(shown)


def test_every_public_name_loads_and_is_on_the_api_page():
    documented = set(re.findall(r"rb\.(\w+)", (ROOT / "docs/api.md").read_text("utf-8")))
    assert documented == set(rb.__all__) - {"__version__"}
    assert all(getattr(rb, name) for name in rb.__all__)


def test_ci_runs_the_test_command_of_the_readme():
    command = next(line for line in (ROOT / "README.md").read_text("utf-8").splitlines() if "pytest" in line)
    assert command in (ROOT / ".ci/run").read_text("utf-8")
