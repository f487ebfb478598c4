import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from crowdpulse.video.sources import open_source

DOCUMENTED_FIELDS = {
    "camera_id",
    "frame_index",
    "time_seconds",
    "state",
    "score",
    "pattern",
    "methods",
    "regions",
    "crowd",
}


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_lists_the_event_and_writes_every_output(run, videos, tmp_path):
    outputs = ("--decisions", "d.jsonl", "--report", "r.html", "--video", "v.mp4")
    result = run("watch", videos / "surge.mp4", "--tracks", "--store", "store", *outputs)
    assert (result.returncode, result.stderr) == (0, "")
    assert "faster than usual" in result.stdout
    assert "1 event in 7.9 s judged (10.0 s learning)." in result.stdout
    decisions = lines((tmp_path / "d.jsonl").read_text())
    assert [decision["frame_index"] for decision in decisions] == list(range(180))
    assert all(decision.keys() >= DOCUMENTED_FIELDS for decision in decisions)
    assert decisions[-1]["tracks"]
    assert "faster than usual" in (tmp_path / "r.html").read_text()
    with open_source(str(tmp_path / "v.mp4")) as video:
        assert sum(1 for _ in video.frames()) == 180
    assert not (tmp_path / "store").exists()


def test_a_learned_profile_judges_at_once_and_a_file_leaves_it_alone(run, videos, tmp_path):
    camera = ("--camera", "gate-3", "--store", "store")
    assert "version 1" in run("learn", videos / "calm.mp4", videos / "short.mp4", *camera).stdout
    stored = files(tmp_path / "store")
    first, second = (run("watch", videos / "surge.mp4", "--decisions", "-", *camera) for _ in range(2))
    states = [decision["state"] for decision in lines(first.stdout)]
    assert set(states[2:130]) == {"STATE_NORMAL"}
    assert "STATE_ALARM" in states
    assert "1 event" in first.stderr
    assert second.stdout == first.stdout
    assert files(tmp_path / "store") == stored


def test_watching_stores_a_first_profile(run, videos):
    camera = ("--camera", "gate-3", "--store", "store", "--methods", " Place")
    first, second = (run("watch", videos / name, *camera) for name in ("calm.mp4", "short.mp4"))
    assert ("learning" in first.stdout, "gate-3 had no profile" in first.stderr) == (True, True)
    assert ("learning" in second.stdout, second.stderr) == (False, "")


@pytest.mark.parametrize(
    ("name", "count", "says"),
    [("short", 62, "before learning did (10 s). Pass --learn 4"), ("nobody", 120, "too little moved")],
)
def test_a_source_that_ends_while_learning_gets_its_decisions_and_an_error(run, videos, name, count, says):
    result = run("watch", videos / f"{name}.mp4", "--decisions", "-")
    assert [decision["state"] for decision in lines(result.stdout)] == ["STATE_LEARNING"] * count
    assert result.returncode == 1
    assert says in result.stderr


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["watch", "missing.mp4"], "missing.mp4 does not exist"),
        (["watch", "empty.mp4"], "empty.mp4 is empty"),
        (["watch", "words.mp4"], "words.mp4"),
        (["watch", "calm.mp4", "--video", "calm.mp4"], "would be overwritten"),
        (["watch", "--report", "nobody.mp4", "calm.mp4"], "nobody.mp4 is a video's name"),
        (["watch", "calm.mp4", "--decisions", "OTHER.MKV"], "OTHER.MKV is a video's name"),
        (["watch", "calm.mp4", "--report", "new/"], "new/ names a folder"),
        (["watch", "calm.mp4", "--video", "-"], "Only --decisions"),
        (["demo", "~/no such video.mp4"], str(Path.home() / "no such video.mp4")),
        (["watch", "calm.mp4", "--report", "nowhere/r.html"], "cannot be written"),
        (["watch", "calm.mp4", "--fps", "1"], "at 1 frames a second, motion cannot be followed"),
        (["watch", "calm.mp4", "--fps", "500"], "If it was not filmed at 500 frames a second"),
        (["watch", "floats"], "floats holds no image"),
        (["watch", "calm.mp4", "--methods", "hosf,hofs"], "no method 'hofs'"),
        (["watch", "calm.mp4", "--model", "grid@newest"], "Give a number from 1, or packaged"),
        (["watch", "calm.mp4", "--camera", "../x"], "cannot name a camera"),
        (["watch", "calm.mp4", "--sensitivity", "0"], "out of range"),
        (["watch", "calm.mp4", "--learn", "nan"], "Cannot learn"),
        (["learn", "nobody.mp4", "--camera", "a"], "Too little moved"),
    ],
)
def test_bad_input_gets_one_line(run, videos, tmp_path, arguments, says):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "floats").mkdir()
    cv2.imwrite(str(tmp_path / "floats" / "1.tif"), np.zeros((8, 8), np.float32))
    (tmp_path / "words.mp4").write_text("This is no video.\n" * 50)
    for name in ("calm.mp4", "nobody.mp4"):
        (tmp_path / name).write_bytes((videos / name).read_bytes())
    result = run(*arguments)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert says in line
    assert (tmp_path / "nobody.mp4").read_bytes() == (videos / "nobody.mp4").read_bytes()


def test_a_name_that_the_locale_cannot_spell_is_escaped(run, videos, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    zones = "zones: [{name: Süd, polygon: [[0, 0], [1, 0], [1, 1], [0, 1]]}]"
    (tmp_path / "zones.yaml").write_text(zones, encoding="utf-8")
    result = run("watch", videos / "surge.mp4", "--zones", "zones.yaml", "--methods", "place")
    assert (result.returncode, r"in S\xfcd" in result.stdout) == (0, True)


def test_a_setting_is_also_a_variable(run, videos, monkeypatch):
    monkeypatch.setenv("CROWDPULSE_LEARN", "4")
    assert "(4.0 s learning)" in run("watch", videos / "short.mp4").stdout


def test_help_imports_nothing_heavy():
    check = "import sys, crowdpulse.cli.main; print({'numpy', 'cv2', 'av', 'grpc'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


def test_the_demo_finds_its_two_incidents_through_the_services(run, tmp_path):
    result = run("demo")
    assert result.returncode == 0
    assert "2 events" in result.stdout
    assert all(
        kind in (tmp_path / "demo" / "report.html").read_text().lower()
        for kind in ("fast mover", "dispersal")
    )
