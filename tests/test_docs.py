"""The manual's links lead somewhere, and its commands' options exist."""

import re

import pytest
from typer.main import get_command

from crowdpulse.cli.main import app
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_the_options_of_each_command_exist(page):
    commands = get_command(app).commands
    shown = re.findall(rf"crowdpulse ({'|'.join(commands)}) ([^`#\n]*)", page.read_text(encoding="utf-8"))
    for name, rest in shown:
        command = getattr(commands[name], "commands", {}).get(rest.partition(" ")[0], commands[name])
        known = {option for parameter in command.params for option in parameter.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= known, f"{name} {rest}"
