import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from crowdpulse.errors import InputError
from crowdpulse.motion.records import Motion, Observation, Particles
from crowdpulse.serving.catalogue import STAGES, record_types
from crowdpulse.serving.codec import from_record, to_record
from crowdpulse.stage.interface import Arrays, Floats, Snapshot, StageSettings, Tick
from crowdpulse.v1.decision_pb2 import Decision
from crowdpulse.v1.stage_pb2 import Record


class Side(StrEnum):
    LEFT = "left"


@dataclass(frozen=True, slots=True)
class Inner:
    values: Floats
    number: float = 1.5


@dataclass(frozen=True, slots=True)
class Everything:
    inner: Inner
    named: Arrays
    pairs: tuple[tuple[str, int], ...]
    counts: Mapping[str, list[int]]
    notes: Decision | None
    side: Side


def assert_same(got, sent):
    assert type(got) is type(sent)
    if dataclasses.is_dataclass(sent):
        for field in dataclasses.fields(sent):
            assert_same(getattr(got, field.name), getattr(sent, field.name))
    elif isinstance(sent, dict):
        assert list(got) == list(sent)
        for name in sent:
            assert_same(got[name], sent[name])
    elif isinstance(sent, np.ndarray):
        assert (got.dtype, got.shape, got.tobytes()) == (sent.dtype, sent.shape, sent.tobytes())
        assert got.flags.writeable
        assert got.flags.fnc == sent.flags.fnc
    else:
        assert repr(got) == repr(sent)


any_array = st.builds(
    lambda array, view: view(array),
    arrays.arrays(
        st.sampled_from(["?", "u1", "i8", "f2", "f4", ">f8"]), arrays.array_shapes(min_side=0, max_side=4)
    ),
    st.sampled_from([np.asarray, np.transpose, lambda array: array[::2]]),
)
any_record = st.builds(
    Everything,
    st.builds(Inner, any_array, st.floats() | st.floats(width=32).map(np.float32)),
    st.dictionaries(st.text(), any_array, max_size=3),
    st.lists(st.tuples(st.text(), st.integers()), max_size=3).map(tuple),
    st.dictionaries(st.text(), st.lists(st.integers()), max_size=2),
    st.sampled_from([None, Decision(), Decision(detail="noted")]),
    st.just(Side.LEFT),
)


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(any_record)
def test_a_record_comes_back_exactly(sent):
    assert_same(from_record(Everything, Record.FromString(to_record(sent).SerializeToString())), sent)


@pytest.mark.parametrize(
    "kind", [Tick, StageSettings, Snapshot, *dict.fromkeys(sum(map(record_types, STAGES), ()))]
)
def test_every_field_of_the_stages_records_has_a_coder(kind):
    with pytest.raises(InputError, match=kind.__name__):  # an unknown hint would raise NotImplementedError
        from_record(kind, Record(fields_json="{}"))


def test_one_motion_goes_into_many_records_and_a_changed_copy_is_its_own():
    floats = np.arange(3, dtype=np.float32)
    motion = Motion(0, 0.1, Particles.none(3, 4), floats[:0], floats[:0], True, floats, floats[:0])
    for sent in (Observation(motion, {"a": floats}), Observation(motion, {})):
        assert_same(from_record(Observation, to_record(sent)), sent)
    changed = Observation(dataclasses.replace(motion, view=1), {})
    assert_same(from_record(Observation, to_record(changed)), changed)


def test_releases_may_differ_by_a_field():
    record = to_record(Inner(np.zeros(2, np.float32), 9.0))
    record.fields_json = record.fields_json.replace("number", "newer")
    assert from_record(Inner, record).number == 1.5


ARRAY = '["%s", [%d], "C", %d]'


@pytest.mark.parametrize(
    "arrays_json",
    [
        "[]",
        "[" * 100_000,
        '{"a": %s}' % (ARRAY % ("O", 1, 0)),
        '{"a": %s}' % (ARRAY % ("u1", 10**12, 0)),
        '{"a": %s}' % (ARRAY % ("u1", 8, 1)),
        '{{"a": {0}, "b": {0}}}'.format(ARRAY % ("u1", 8, 0)),
    ],
    ids=["not a mapping", "too deep", "objects", "a lying shape", "no such blob", "one blob twice"],
)
def test_a_malformed_record_is_refused(arrays_json):
    record = Record(
        fields_json=f'{{"version": "1", "complete": true, "arrays": {arrays_json}}}', blobs=[bytes(8)]
    )
    with pytest.raises(InputError, match="malformed"):
        from_record(Snapshot, record)
