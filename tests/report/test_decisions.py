import json

from google.protobuf.json_format import MessageToDict, Parse
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdpulse.report.decisions import DecisionsWriter, to_json
from crowdpulse.v1 import decision_pb2 as pb
from tests.report.runs import decisions, feed


def test_lines_parse_back_to_the_decisions(tmp_path):
    run = list(decisions("LnAAnB", reason='two\nlines, "quoted", 广场'))
    run[1].capture_time.FromJsonString("2027-01-02T08:15:02.067Z")
    with DecisionsWriter(tmp_path / "d.jsonl") as writer:
        feed(writer, run)
    assert [Parse(line, pb.Decision()) for line in (tmp_path / "d.jsonl").read_text().splitlines()] == run


def test_names_and_zero_values_on_standard_output(capsys):
    with DecisionsWriter("-") as writer:
        feed(writer, decisions("LA"))
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    expected = {"camera_id": "", "frame_index": 0, "time_seconds": 0, "score": 0, "regions": []}
    assert first.items() >= (expected | {"state": "STATE_LEARNING"}).items()
    assert first["methods"][0]["score"] == 0
    assert "event" not in first
    assert (second["event"]["phase"], second["event"]["kind"]) == ("PHASE_START", "KIND_FAST_MOVER")


@given(
    st.lists(
        st.builds(
            pb.Decision,
            frame_index=st.integers(0, 2**32 - 1),
            time_seconds=st.floats(0, 1e12),
            capture_time=st.none() | st.datetimes(),
            handling=st.integers(0, 5),
            score=st.sampled_from([0, 0.1, float("inf")]),
            detail=st.sampled_from(["", '"}, {']),
        )
    )
)
@settings(derandomize=True, max_examples=50, deadline=None)
def test_a_line_is_what_protobuf_prints_whatever_came_before(run):
    for decision in run:
        printed = MessageToDict(
            decision, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
        )
        assert sorted(json.loads(to_json(decision), object_pairs_hook=list)) == sorted(printed.items())
