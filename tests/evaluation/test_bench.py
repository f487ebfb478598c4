import av
import numpy as np
import pytest

from crowdpulse.errors import CrowdpulseError
from crowdpulse.evaluation.bench.baselines import Baselines, Cost, decoding_alone
from crowdpulse.evaluation.bench.inputs import FPS, LOOP_FRAMES, Scene, Studio
from crowdpulse.evaluation.bench.interfaces import Interfaces, Wait
from crowdpulse.evaluation.bench.length import Resident, measure_lengths, summarise
from crowdpulse.evaluation.bench.scenes import SceneCost, learn, measure_scene
from crowdpulse.evaluation.bench.speed import measure_speed
from crowdpulse.evaluation.bench.streams import StreamsCost, measure_streams
from crowdpulse.evaluation.bench.table import Table
from crowdpulse.gateway.profile import Profile
from crowdpulse.v1.gateway_pb2 import StreamSettings
from crowdpulse.video.sources import open_source

METHODS = ["place"]
SETTINGS = StreamSettings(methods=METHODS)


@pytest.fixture
def video(escape_labels):
    return str(escape_labels.with_name("escape1.mp4"))


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    return Studio(tmp_path_factory.mktemp("studio"))


@pytest.fixture(scope="module")
def profile(studio, connect):
    return learn(studio, Scene(), SETTINGS, connect)


def test_speed_counts_each_frame_once_and_names_each_stage(video, connect):
    speed = measure_speed([video], SETTINGS, connect, rounds=1)
    assert (speed.frames, speed.ticks, speed.times_farneback["farneback"]) == (150, 150, 1)
    assert list(speed.ms_per_tick) == ["decoding", "motion", "features", "place", "client and gateway"]
    assert "| Farnebäck loop" in speed.markdown()


def test_a_filmed_scene_is_what_a_camera_sends_and_loops_evenly(studio):
    path = studio.film(Scene(), 10)
    kinds = [frame.pict_type for frame in decoding_alone(path)]
    assert set(kinds) == {av.video.frame.PictureType.I, av.video.frame.PictureType.P}
    assert 8 * path.stat().st_size / 12 == pytest.approx(500_000, rel=0.2)
    with open_source(str(path)) as source:
        times = [frame.time_seconds for frame in source.frames()]
        assert times == pytest.approx(np.arange(3 * LOOP_FRAMES) / FPS)
        assert source.warning is None


@pytest.mark.parametrize(("learned", "judged_share"), [(True, 1), (False, 0)])
def test_an_empty_scene_is_judged_only_by_a_camera_that_learned_on_people(
    studio, connect, profile, learned, judged_share
):
    row = measure_scene(studio, Scene(people=0), SETTINGS, connect, profile if learned else Profile(), 1)
    assert row.scene == "320×240, empty"
    assert row.judged_share == pytest.approx(judged_share, abs=0.05)


def test_further_cameras_are_counted_from_the_first(studio, profile):
    one, three = measure_streams(studio, Scene(), METHODS, profile, counts=(1, 3), seconds=1)
    assert (one.streams, one.further_camera_mb, three.streams) == (1, None, 3)
    assert three.further_camera_mb == pytest.approx((three.resident_mb - one.resident_mb) / 2)
    assert three.further_camera_mb > 0


def test_every_interface_really_runs(studio, profile):
    interfaces = Interfaces(studio, Scene(), METHODS, seconds=12)
    costs = dict(interfaces.embedded()) | dict(interfaces.served())
    assert len((studio.folder / "decisions.jsonl").read_text().splitlines()) == 12 * FPS
    assert len(list(decoding_alone(studio.folder / "annotated.mp4"))) == 12 * FPS
    assert costs["Python client, with the services"].ms_per_frame > costs["Python client alone"].ms_per_frame
    assert interfaces.site(profile, cameras=1, seconds=2).ms_per_frame > 0
    assert all(wait.seconds > 0 for wait in interfaces.waits(starts=1).values())


def test_the_table_gives_speed_against_farneback_and_cost_against_decoding():
    baselines = Baselines(decoding_ms=0.5, farneback_ms=10)
    cost = Cost.of(2, baselines)
    streams = [StreamsCost(1, cost, 150, None), StreamsCost(16, cost, 300, 10)]
    table = Table(
        [SceneCost("Hall", 1, baselines, cost, 1)], streams, {"site": cost}, {"help": Wait(0.2, 20)}
    )
    rows = [" ".join(line.replace("|", " ").split()) for line in table.markdown().splitlines()]
    expected = ["Hall 1.00 0.50 2.00 5.0 4.00 100%", "1 2.00 5.0 4.00 150 -", "16 2.00 5.0 4.00 300 10.0"]
    assert {*expected, "site 2.00 5.0 4.00", "help 0.20 20"} <= set(rows)
    assert table.to_json()["interfaces"]["site"]["times_decoding"] == 4


def test_a_leak_shows_between_early_and_late():
    assert summarise(list(range(100))) == Resident(15, 90, 99)


def test_lengths_are_those_of_the_real_commands(video, tmp_path):
    lengths = measure_lengths(video, ["--methods", "place"], tmp_path, lengths_seconds=[20])
    assert [(run.command, run.video_minutes) for run in lengths.runs] == [("watch", 0.5), ("learn", 0.5)]
    assert all(run.resident.peak_mb > 30 and run.cost.ms_per_frame > 0 for run in lengths.runs)
    assert "| `learn`" in lengths.markdown()


def test_a_command_that_fails_gives_no_figure(video, tmp_path):
    with pytest.raises(CrowdpulseError, match=r"watch failed.*no method 'x'"):
        measure_lengths(video, ["--methods", "x"], tmp_path, lengths_seconds=[10])
