import sys
from dataclasses import replace

import numpy as np
import pytest

from crowdpulse.artifacts import encode
from crowdpulse.errors import InputError
from crowdpulse.evaluation import simulated
from crowdpulse.evaluation.accuracy import evaluate
from crowdpulse.gateway.links import in_process
from crowdpulse.motion.records import View
from crowdpulse.motion.stage import MotionStage
from crowdpulse.scoring.models import Model, Models, packaged_model
from crowdpulse.scoring.must.device import open_session
from crowdpulse.scoring.must.scorer import MustScorer
from crowdpulse.simulation import Scenario, simulate
from crowdpulse.stage.interface import StageSettings, Tick
from crowdpulse.training.jobs import Job, reproduce, train
from crowdpulse.training.must.examples import crowd_patch, gather
from crowdpulse.training.must.mixing import mixed
from crowdpulse.training.must.recipe import RECIPES, recipe_for
from crowdpulse.training.must.replaying import Replay
from crowdpulse.training.must.train import train_on
from crowdpulse.v1.gateway_pb2 import StreamSettings

torch = pytest.importorskip("torch")
torch.set_num_threads(1)

from crowdpulse.training.must.export import export  # noqa: E402
from crowdpulse.training.must.fitting import fit, tensors  # noqa: E402
from crowdpulse.training.must.network import Must3an  # noqa: E402

DEFAULT = replace(RECIPES["default"], clips=2, clip_seconds=5, epochs=1)
NARROW_PAPER = replace(
    RECIPES["paper"],
    widths={"appearance": (1, 2) * 3 + (3,), "temporal": (1,) * 7},
    clips=1,
    clip_seconds=0.15,
    epochs=1,
)


@pytest.fixture(scope="module")
def examples():
    return gather(DEFAULT, Job())


def test_the_paper_preset_is_table_1():
    with torch.device("meta"):
        network = Must3an(RECIPES["paper"])
    for name, widths in {
        "appearance": [32, 64, 128, 256, 300, 300, 320],
        "temporal": [16, 32, 64, 128, 256, 320, 340],
    }.items():
        convolutions = [block.conv for block in network.streams[name].blocks]
        assert [conv.out_channels for conv in convolutions] == widths
        assert [conv.kernel_size for conv in convolutions] == [(taps,) * 3 for taps in (5, 5, 4, 3, 3, 3, 2)]
        assert [conv.dilation for conv in convolutions] == [(rate,) * 3 for rate in (3, 3, 2, 2, 1, 1, 1)]
    assert network.neuron.in_features == 2316


@pytest.mark.parametrize(("recipe", "side"), [(DEFAULT, 32), (NARROW_PAPER, 200)], ids=["default", "paper"])
def test_folding_leaves_the_output_unchanged(recipe, side):
    torch.manual_seed(0)
    network, random = Must3an(replace(recipe, initial_gain=1)), np.random.default_rng(0)
    batch = {name: random.integers(256, size=(2, 3, side, side), dtype=np.uint8) for name in recipe.widths}
    if recipe.pool_over_people:
        batch["weights"] = random.random((2, 1, side, side), np.float32) / side**2
    with torch.no_grad():
        for module in network.modules():
            module.momentum = (
                1  # so that one batch sets the statistics, and every layer's output is of size 1
            )
        network(tensors(batch))
        expected = network.eval()(tensors(batch)).numpy()
    (served,) = open_session(export(network), "cpu").run(None, batch)
    assert np.abs(expected[0] - expected[1]).max() > 1e-2
    np.testing.assert_allclose(served, expected, atol=1e-4)


def test_the_papers_recipe_trains_exports_and_serves():
    model = Model("narrow", train_on(gather(NARROW_PAPER, Job()), NARROW_PAPER, Job()))
    settings = StageSettings("paper", ("must",), 1)
    stage, scorer = MotionStage(settings), MustScorer(settings, model)
    scenario = Scenario(seconds=2.4, fps=5, size=(320, 128), people=8, person_pixels=40)
    for index, frame in enumerate(simulate(scenario)):
        finding, lesson = scorer.score(
            stage.step(Tick(index, index / 5, True), View(frame.picture)).of("must")
        )
        scorer.learn(lesson)
    assert 0 < finding.score < np.inf


def test_a_seed_gives_the_same_model(examples, monkeypatch):
    monkeypatch.setenv("CROWDPULSE_DEVICE", "cpu")  # a GPU may sum in any order
    first, again, other = (encode(train_on(examples[::4], DEFAULT, Job(seed=seed))) for seed in (1, 1, 2))
    assert first == again != other


def test_training_stops_when_it_no_longer_helps(examples, monkeypatch):
    held_out = iter([3, 1, 2, 2, 0])
    monkeypatch.setattr("crowdpulse.training.must.fitting._held_out_loss", lambda *_: next(held_out))
    assert fit(replace(DEFAULT, epochs=9, patience_epochs=2), examples[:8], Job())[1] == [3, 1, 2, 2]


def test_only_sped_up_footage_gets_a_label(examples):
    random = np.random.default_rng(0)
    assert not mixed(examples[examples.speeds == 1], random)[1].any()
    assert mixed(examples[examples.speeds > 2.3], random)[1].min() > 0.2


def test_patches_hold_the_crowd():
    still = np.zeros((240, 320, 3), np.uint8)
    moved = still.copy()
    moved[110:130, 260:270] = 255
    random = np.random.default_rng(0)
    patches = [crowd_patch((moved, still, still), random)[0] for _ in range(10)]
    assert all(patch.shape == (200, 200, 3) and patch.any() for patch in patches)


def test_own_footage(tmp_path):
    simulated.film(Scenario(seconds=5, fps=10, people=10), tmp_path / "hall.mp4")
    assert train("must", Job(data=tmp_path, quick=True)).metadata["trained_on"] == "the user's footage"
    empty = simulated.film(Scenario(seconds=1, fps=10, people=0), tmp_path / "empty.mp4")
    with pytest.raises(InputError, match="Too little moves"):
        train("must", Job(data=empty))


def test_a_quick_run_takes_footage_that_a_full_one_takes(footage):
    job = Job(data=footage / "umn" / "lawn1.mp4", quick=True)
    assert gather(recipe_for(job, "default"), job).speeds.max() > 1


@pytest.mark.parametrize(
    "options", [{"depth": "3"}, {"epochs": "0"}, {"epochs": "many"}, {"clips": "9" * 5000}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        train("must", Job(options=options))


def test_without_torch_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r'clone .* pip install "\.\[train\]"'):
        train("must", Job())


@pytest.mark.skipif(torch.cuda.is_available(), reason="This machine has a GPU.")
def test_cuda_is_refused_without_a_gpu(monkeypatch):
    monkeypatch.setenv("CROWDPULSE_DEVICE", "cuda")
    with pytest.raises(InputError, match="torch finds no GPU"):
        train("must", Job())


def test_replayed_motion_gives_the_same_decisions(tmp_path):
    labels = simulated.film_labelled([simulated.escape(0, 5.5, 10, (320, 128))], 5, tmp_path)
    replay, model = Replay(), packaged_model("must", "default")
    direct, recorded, replayed = (
        evaluate(labels, StreamSettings(methods=["must"]), connect()).runs[0].decisions
        for connect in (lambda: in_process(Models()), *[lambda: replay.connect(model)] * 2)
    )
    assert direct == recorded == replayed
    assert max(decision.score for decision in direct) > 1


def test_a_quick_reproduction_has_every_ablation():
    table = reproduce("must", Job(quick=True))
    for name in ("appearance only", "motion only", "one scale", "no PCA", "constant label", "untrained"):
        assert f"| {name} " in table
