"""Commands as people type them."""

import re
import socket

import pytest
from typer.testing import CliRunner

from crowdpulse.cli.main import app
from crowdpulse.cli.options import method_names
from crowdpulse.errors import InputError
from crowdpulse.serving.running import stage_targets


@pytest.fixture
def typed(tmp_path):
    def typed(line):
        variables = {"CROWDPULSE_STORE": str(tmp_path / "store")}
        result = CliRunner().invoke(app, line.split(), env=variables, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return typed


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (None, []),
        ([""], []),
        (["All"], []),
        (["hosf,Place,"], ["hosf", "place"]),
        (["hosf place"], ["hosf", "place"]),
        (["hosf", "place"], ["hosf", "place"]),
    ],
)
def test_methods_can_be_listed_in_any_way(given, names):
    assert method_names(given) == names


def test_the_usual_questions_are_answered(typed):
    assert re.fullmatch(r"crowdpulse \d+\.\d+\S*\n", typed("--version"))
    assert "rollback" in typed("models -h")
    assert not re.search(r"--tracks\s+<", typed("watch -h"))


def test_models_are_named_in_any_case_and_as_they_are_printed(typed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typed("models export Grid@Packaged g.model")
    assert typed("models import GRID g.model") == "1\n"
    assert typed("models promote grid@1") == "grid@1 is current.\n"
    assert typed("models promote Grid Packaged") == "grid@packaged is current.\n"
    with pytest.raises(InputError, match="which version of grid"):
        typed("models promote grid")


@pytest.mark.parametrize("command", ["train", "reproduce"])
def test_a_method_is_named_in_any_case(typed, command):
    with pytest.raises(InputError, match="no method 'nothing'"):
        typed(f"{command} Nothing")


def test_a_stage_is_named_in_any_case():
    targets = stage_targets(["Motion=A:1", "motion=b:1", "FEATURES=c:1", "MuST=d:1"], ())
    assert targets == {"motion": "A:1,b:1", "features": "c:1", "must": "d:1"}


def test_an_empty_store_is_named(typed, tmp_path):
    assert f"no profile in {tmp_path / 'store'}" in typed("profiles list")


def test_a_second_serve_gets_one_line(run):
    with socket.create_server(("127.0.0.1", 0)) as first:
        result = run("serve", f"--listen=127.0.0.1:{first.getsockname()[1]}")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, "is in use" in line) == (1, True)
