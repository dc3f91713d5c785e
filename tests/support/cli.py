"""Run the command line in process."""

import json

from typer.testing import CliRunner

from riskbound.cli import build_app


def run(*arguments, stdin=None):
    """The result has exit_code, stdout and stderr. An unexpected exception fails the test."""
    return CliRunner().invoke(build_app(), [str(item) for item in arguments], stdin, catch_exceptions=False)


def run_json(*arguments, stdin=None):
    result = run(*arguments, "--json", stdin=stdin)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)
