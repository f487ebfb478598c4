from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest

from crowdpulse.artifacts import Artifact, BadArtifactError, Store, check_name
from crowdpulse.artifacts.objects import Objects
from crowdpulse.artifacts.pointers import KEPT_POINTERS
from crowdpulse.errors import InputError, UnavailableError
from tests.artifacts.stores import files, spoil


def artifact(mark):
    return Artifact({"weights": np.full(3, mark)}, {"mark": mark})


def mark(shelf, version=None):
    found = shelf.load("gate", version)
    return found and found.metadata["mark"]


@pytest.mark.parametrize("kind", ["profiles", "models"])
def test_a_life_cycle(store, kind):
    shelf = getattr(store, kind)
    assert shelf.publish("gate", artifact(10)) == 1
    assert (mark(shelf), mark(shelf, 1)) == (None, 10)
    shelf.promote("gate", 1)
    assert shelf.save("gate", artifact(20)) == 2
    shelf.promote("gate", 2)
    shelf.reset("gate")
    assert (mark(shelf), shelf.names(), shelf.versions("gate")) == (None, ["gate"], [1, 2])
    assert (shelf.rollback("gate"), mark(shelf)) == (2, 20)
    assert (shelf.rollback("gate"), mark(shelf)) == (1, 10)
    assert getattr(Store(store.location), kind).current("gate") == 1
    if kind == "models":  # to the packaged default
        assert (shelf.rollback("gate"), mark(shelf)) == (None, None)
    with pytest.raises(InputError, match="no earlier version"):
        shelf.rollback("gate")
    assert store.profiles.names() + store.models.names() == ["gate"]


def test_reading_and_failing_create_nothing(store, tmp_path):
    shelf = store.profiles
    assert (shelf.load("a"), shelf.current("a"), shelf.names(), shelf.versions("a")) == (None, None, [], [])
    for call in (shelf.reset, shelf.rollback, lambda n: shelf.promote(n, 1), lambda n: shelf.load(n, 1)):
        with pytest.raises(InputError, match="profile gate"):
            call("gate")
    assert not list(tmp_path.iterdir())
    assert not files(store).list().collect()


def test_the_default_is_the_users_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    Store(None).models.save("gate", artifact(1))
    assert list(tmp_path.rglob("crowdpulse/models/gate/versions/00000001.artifact"))


def test_bad_locations(tmp_path):
    (tmp_path / "file").touch()
    for location in (tmp_path / "file", tmp_path / "file/below"):
        with pytest.raises(InputError, match="Pass a folder"):
            Store(str(location))


def test_a_failed_write_is_one_line(tmp_path):
    (tmp_path / "models").touch()
    with pytest.raises(UnavailableError, match=r"^The store at .* cannot be [^\n]*$"):
        Store(str(tmp_path)).models.save("gate", artifact(1))


@pytest.mark.parametrize("name", ["a", "7", "Gate-3.north_b", "x" * 64])
def test_good_names(name):
    assert check_name(name) == name


@pytest.mark.parametrize("name", ["", "..", "../a", "a/b", "a\\b", "-a", "a b", "a\n", "é", "a@1", "x" * 65])
def test_bad_names(tmp_path, name):
    with pytest.raises(InputError, match="cannot name"):
        Store(str(tmp_path)).profiles.save(name, artifact(1))


def test_old_profiles_and_pointers_are_pruned_but_models_are_not(store):
    for n in range(1, 61):
        store.profiles.save("gate", artifact(n))
        store.models.publish("gate", artifact(n))
    assert store.profiles.versions("gate") == list(range(51, 61))
    assert len(store.models.versions("gate")) == 60
    assert len(files(store).list("profiles/gate/pointers").collect()) == KEPT_POINTERS
    assert [store.profiles.rollback("gate") for _ in range(9)] == list(range(59, 50, -1))


def test_pruning_spares_an_old_current_version(store):
    for n in range(1, 6):
        store.models.publish("gate", artifact(n))
    store.models.promote("gate", 2)
    store.models.prune("gate", 1)
    assert (store.models.versions("gate"), mark(store.models)) == ([2, 5], 2)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda store, key: spoil(store, key, lambda data: data[:-1]), "truncated"),
        (lambda store, key: files(store).delete(key), "missing"),
    ],
)
def test_a_spoilt_version_is_refused_and_can_be_rolled_back(store, harm, cause):
    for n in (1, 2):
        store.models.save("gate", artifact(n))
    harm(store, "models/gate/versions/00000002.artifact")
    with pytest.raises(BadArtifactError, match=f"model gate.* is {cause}"):
        store.models.load("gate")
    store.models.rollback("gate")
    with pytest.raises(InputError):
        store.models.promote("gate", 2)
    assert mark(store.models) == 1


@pytest.mark.parametrize("text", ["", "[]", '{"history": ["x"]}', '{"history": [1e999]}'])
def test_a_corrupt_pointer_is_refused_and_can_be_mended(store, text):
    store.models.save("gate", artifact(1))
    files(store).put("models/gate/pointers/00000001.json", text.encode())
    with pytest.raises(BadArtifactError, match="pointer to model gate is corrupt"):
        store.models.load("gate")
    store.models.promote("gate", 1)
    assert mark(store.models) == 1


def test_stray_and_half_written_files_are_ignored(tmp_path):
    store = Store(str(tmp_path))
    store.models.save("gate", artifact(1))
    folder = next(tmp_path.rglob("models"))
    for stray in ("README", "gate/versions/00000002.artifact#1", "gate/pointers/7.json", "gate/pointers/x"):
        (folder / stray).touch()
    assert (store.models.names(), store.models.save("gate", artifact(2))) == (["gate"], 2)
    assert mark(store.models) == 2


def test_a_promotion_that_was_overtaken_is_refused(store):
    shelf = store.models
    shelf.publish("gate", artifact(1))
    seen = shelf.history("gate")
    shelf.save("gate", artifact(2))
    with pytest.raises(InputError, match="changed meanwhile"):
        shelf.promote("gate", 1, unless_changed_from=seen)
    shelf.promote("gate", 1, unless_changed_from=shelf.history("gate"))
    assert shelf.history("gate") == (None, 2, 1)


def test_a_put_that_is_sent_twice_counts_once(store, monkeypatch):
    create = Objects.create
    monkeypatch.setattr(Objects, "create", lambda *arguments: [create(*arguments) for _ in range(2)][-1])
    assert [store.models.save("gate", artifact(n)) for n in range(2)] == [1, 2]
    assert store.models.rollback("gate") == 1


def interrupt(patch, step, action):
    """Runs the action just before the store's nth change from now."""
    steps = count()

    def wrapped(method):
        def call(*arguments):
            if next(steps) == step:
                action()
            return method(*arguments)

        return call

    for name in ("create", "delete"):
        patch.setattr(Objects, name, wrapped(getattr(Objects, name)))


def die():
    raise SystemExit


@pytest.mark.parametrize(("step", "survivor"), [(0, 10), (1, 10), (2, 11), (3, 11)])
def test_a_writer_that_dies_at_any_step_leaves_the_store_whole(store, monkeypatch, step, survivor):
    shelf = store.profiles
    for n in range(1, 11):
        shelf.save("gate", artifact(n))
    interrupt(monkeypatch, step, die)
    with pytest.raises(SystemExit):
        shelf.save("gate", artifact(11))
    assert mark(shelf) == survivor
    assert all(mark(shelf, version) == version for version in shelf.versions("gate"))
    shelf.save("gate", artifact(12))
    assert mark(shelf) == 12


@pytest.mark.parametrize("step", [0, 1])
@pytest.mark.parametrize("rivals", [1, 60])
def test_a_writer_that_stalls_and_is_overtaken_still_saves(store, monkeypatch, step, rivals):
    shelf = store.profiles
    interrupt(monkeypatch, step, lambda: [shelf.save("gate", artifact(n)) for n in range(rivals)])
    version = shelf.save("gate", artifact(999))
    assert (shelf.current("gate"), mark(shelf)) == (version, 999)


def test_racing_writers_lose_nothing(store):
    def write(n):
        shelf = Store(store.location).models
        return shelf.save("gate", artifact(n)), mark(shelf)

    with ThreadPoolExecutor(4) as pool:
        versions, seen = zip(*pool.map(write, range(24)), strict=True)
    assert [mark(store.models, version) for version in versions] == list(range(24))
    assert None not in seen
    promoted = [store.models.current("gate")] + [store.models.rollback("gate") for _ in range(23)]
    assert sorted(promoted) == list(range(1, 25))


def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Store("~old").location == str(tmp_path / "~old")
