"""`models`, `profiles` and `train`, as typed."""

import json
import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from typer.testing import CliRunner

from crowdpulse.artifacts import Artifact, encode
from crowdpulse.cli.main import app
from crowdpulse.errors import CrowdpulseError, InputError
from crowdpulse.scoring.models import packaged_model
from crowdpulse.scoring.paths.network import weight_count
from crowdpulse.training import held_out, jobs
from crowdpulse.v1.gateway_pb2 import MODE_LOSSLESS
from crowdpulse.video.writer import VideoWriter
from tests.publishing.rig import camera, run, variant
from tests.scenes import surge

MODELS = ("grid", "paths", "must")


@pytest.fixture(autouse=True)
def own_device(monkeypatch):
    monkeypatch.setenv("CROWDPULSE_DEVICE", "cpu")


@pytest.fixture
def folder(new_store):
    return new_store("folder")


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("held-out")
    with VideoWriter(folder / "square.mp4", 10) as writer:
        for frame in surge()[70:150]:
            writer.write(frame.picture, frame.time_seconds - 7)
    spans = "".join(
        f"square.mp4,square,{span}\n" for span in ("0,4.5,learn", "4.5,6,normal", "6.5,8,abnormal")
    )
    (folder / "labels.csv").write_text(f"video,camera,start_seconds,end_seconds,label\n{spans}")
    return folder / "labels.csv"


def attempt(store, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), f"--store={store.location}"])


def command(store, *arguments):
    if (result := attempt(store, *arguments)).exception:
        raise result.exception
    return result.stdout


def row(table, name):
    return next(line.split()[1:] for line in table.splitlines() if line.split()[0] == name)


def blind_paths():
    """Its biases call every path normal."""
    weights = np.zeros(weight_count(hidden=1), np.float32)
    weights[-2:] = (9, -9)
    return variant(weights=weights)


def test_a_models_life(store):
    for _ in range(2):
        store.models.publish("paths", variant())
    assert row(command(store, "models", "list"), "paths") == ["packaged", "1,2"]
    assert command(store, "models", "promote", "paths", 2) == "paths@2 is current.\n"
    shown = json.loads(command(store, "models", "show", "paths"))
    assert (shown["version"][:8], shown["manifest"]) == ("paths@2-", variant().metadata)
    command(store, "models", "promote", "paths", "packaged")
    assert [command(store, "models", "rollback", "paths") for _ in range(2)] == [
        "paths@2 is current.\n",
        "paths@packaged is current.\n",
    ]
    assert json.loads(command(store, "models", "show", "paths"))["version"].startswith("paths@packaged")


def test_a_profiles_life(store):
    for _ in range(2):
        store.profiles.save("gate", Artifact())
    assert "learned anew" in command(store, "profiles", "reset", "gate")
    assert row(command(store, "profiles", "list"), "gate") == ["none", "1,2"]
    assert "version 2" in command(store, "profiles", "rollback", "gate")
    assert "version 1" in command(store, "profiles", "rollback", "gate")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("models show hosf", "no model 'hosf'. Choose from grid, "),
        ("models show grid@0", "'0' is not a version"),
        ("models promote grid 7", "no version 7 of model grid"),
        ("models promote must-paper packaged", "No must-paper model ships"),
        ("models rollback grid", "no earlier version"),
        ("models import grid {tmp}/absent", "absent cannot be read"),
        ("models export grid {tmp}/absent/file", "file cannot be written"),
        ("profiles reset gate", "no profile gate"),
        ("profiles rollback gate", "no profile gate"),
        ("train hosf", "no method 'hosf' to train"),
        ("train grid --held-out simulated", "names the set for --promote"),
        ("train grid --promote --output {tmp}/file", "Leave out one"),
        ("train grid --output {tmp}/absent/file", "cannot be written"),
        ("train grid --promote --held-out {tmp}/absent.csv", "absent.csv"),
    ],
)
def test_slips_are_refused_and_change_nothing(folder, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        command(folder, *(word.format(tmp=tmp_path) for word in arguments.split()))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", ["models export grid", "train grid --quick --output"])
def test_a_model_is_not_written_over_another_kind_of_file(folder, tmp_path, arguments):
    (file := tmp_path / "labels.csv").write_text("video,camera")
    with pytest.raises(InputError, match="would be overwritten"):
        command(folder, *arguments.split(), file)
    assert file.read_text() == "video,camera"


@pytest.mark.parametrize("old", [b"", encode(Artifact())], ids=["empty", "a model"])
def test_a_model_replaces_a_model_or_an_empty_file(folder, tmp_path, old):
    (file := tmp_path / "grid.model").write_bytes(old)
    command(folder, "models", "export", "grid", file)
    assert file.read_bytes() == encode(packaged_model("grid", "default").artifact)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    "data",
    [b"a video", encode(Artifact())[:-1], encode(Artifact())],
    ids=["another kind", "truncated", "a misfit"],
)
def test_a_bad_import_is_told_to_make_the_model_again(folder, tmp_path, name, data):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(InputError, match=f"bad .*(Make it again|Train it again|train {name})"):
        command(folder, "models", "import", name, tmp_path / "bad")


def changed(method, name, change):
    return variant(method, **{name: change(packaged_model(method, "default").artifact.arrays[name])})


MISFITS = {
    "empty": ("grid", Artifact()),
    "another method's": ("grid", variant("paths")),
    "another preset's": ("paths", packaged_model("paths", "paper").artifact),
    "a feature short": ("grid", changed("grid", "support", lambda array: array[1:])),
    "a class short": ("grid", changed("grid", "patterns", lambda array: array[1:])),
    "unknown patterns": ("grid", changed("grid", "patterns", lambda array: array + 50)),
    "a weight short": ("paths", changed("paths", "weights", lambda array: array[1:])),
    "not finite": ("paths", changed("paths", "weights", lambda array: array * np.inf)),
    "no range": ("paths", changed("paths", "half_range", np.zeros_like)),
    "an extra array": ("paths", variant(extra=np.zeros(1))),
    "half a graph": ("must", changed("must", "onnx", lambda array: array[:5000])),
}


@pytest.mark.parametrize(("name", "artifact"), MISFITS.values(), ids=MISFITS)
def test_a_model_that_does_not_fit_is_neither_imported_nor_promoted(folder, tmp_path, name, artifact):
    (tmp_path / "misfit").write_bytes(encode(artifact))
    with pytest.raises(InputError, match=r"The model .*misfit "):
        command(folder, "models", "import", name, tmp_path / "misfit")
    assert folder.models.publish(name, artifact) == 1
    with pytest.raises(InputError, match=f"The model {name}@1-"):
        command(folder, "models", "promote", name, 1)
    assert folder.models.current(name) is None


def test_models_moved_from_a_folder_to_s3_and_back_score_the_same(new_store, tmp_path):
    stores = [new_store(kind) for kind in ("folder", "s3", "folder")]
    for name in MODELS:
        stores[0].models.save(name, variant(name))
        for source, target in pairwise(stores):
            command(source, "models", "export", name, tmp_path / name)
            command(
                target,
                "models",
                "promote",
                name,
                command(target, "models", "import", name, tmp_path / name).strip(),
            )
    runs = []
    for store in stores:
        with camera(store, MODE_LOSSLESS, first_frame=80, methods=MODELS) as file:
            last = file.watch(65)
        runs.append(file.decisions)
    assert runs[0] == runs[1] == runs[2]
    assert all(f"{method.name}@1-" in method.version and method.score > 0 for method in last.methods)


def test_train_promotes_only_what_is_no_worse(store, labels, monkeypatch):
    train = ("train", "paths", "--promote", f"--held-out={labels}")
    monkeypatch.setattr(jobs, "train", lambda *_: blind_paths())
    worse = attempt(store, *train)
    assert (worse.stdout, store.models.current("paths")) == ("1\n", None)
    assert "paths@1 was not promoted: it is worse than paths@packaged" in str(worse.exception)
    assert "events caught 0 against 1" in str(worse.exception)
    monkeypatch.setattr(jobs, "train", lambda *_: variant())
    assert (command(store, *train), store.models.current("paths")) == ("2\n", 2)


def test_the_simulated_set_holds_the_grid_to_its_patterns(folder, monkeypatch):
    monkeypatch.setattr(held_out, "SCENES", [replace(held_out.SCENES[2], people=8)])
    folder.models.publish("grid", changed("grid", "patterns", lambda array: np.roll(array, 1)))
    with pytest.raises(CrowdpulseError, match=r"patterns right 0(\.0\d*)? against"):
        command(folder, "models", "promote", "grid", 1, "--held-out=simulated")


def test_a_set_that_proves_nothing_is_refused_before_training(folder, labels, tmp_path):
    with pytest.raises(InputError, match=r"not held out: square\.mp4 is also in the training data"):
        command(folder, "train", "must", "--promote", f"--held-out={labels}", f"--data={labels.parent}")
    calm = shutil.copytree(labels.parent, tmp_path / "calm") / labels.name
    calm.write_text(labels.read_text().replace("abnormal", "normal"))
    with pytest.raises(InputError, match="without normal and abnormal spans"):
        command(folder, "train", "must", "--promote", f"--held-out={calm}")


@pytest.mark.parametrize(("arguments", "device"), [((), "cuda"), (("--device=cuda",), "cpu")])
def test_must_refuses_to_start_without_the_cuda_that_was_asked_for(arguments, device):
    result = run(
        "serve", "must", "--listen=127.0.0.1:0", *arguments, CROWDPULSE_DEVICE=device, CUDA_VISIBLE_DEVICES=""
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert "CUDA cannot be used" in result.stderr
