import os
from pathlib import Path

import pytest

from crowdpulse.cli.destinations import Destinations
from crowdpulse.errors import InputError

KEPT = ("frames/1.jpg", "zones.yaml", "old.html")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Checking changes nothing in it."""
    monkeypatch.chdir(tmp_path)
    Path("frames").mkdir()
    for name in KEPT:
        Path(name).write_text(name)
    Path("loop").symlink_to("loop")
    Path("dangling").symlink_to("target")
    os.mkfifo("pipe")
    before = sorted(tmp_path.rglob("*"))
    yield
    assert sorted(tmp_path.rglob("*")) == before
    assert [Path(name).read_text() for name in KEPT] == list(KEPT)


def check(**names):
    Destinations(zones=Path("zones.yaml"), **{key: Path(name) for key, name in names.items()}).check(
        Path("frames")
    )


@pytest.mark.parametrize(
    ("names", "says"),
    [
        ({"report": "frames/1.jpg"}, "among the source's frames"),
        ({"decisions": "frames/../zones.yaml"}, "also the zones file"),
        ({"decisions": "new", "report": "./new"}, "also another output"),
        ({"report": "old.html", "video": "missing/a.mp4"}, "missing/a.mp4 cannot be written"),
        ({"report": "loop"}, "loop cannot be written"),
        ({"report": "x" * 300}, "too long"),
    ],
)
def test_a_bad_output_is_found_before_any_is_opened(names, says):
    with pytest.raises(InputError, match=says):
        check(**names)


@pytest.mark.parametrize("name", ["-", "pipe", "dangling", "old.html", "frames/decisions.jsonl", os.devnull])
def test_a_good_one_passes(name):
    check(decisions=name)
