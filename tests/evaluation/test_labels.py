import contextlib
import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdpulse.errors import InputError
from crowdpulse.evaluation.labels import COLUMNS, Label, Span, read_labels

HEADER = "video,camera,start_seconds,end_seconds,label\n"
LEARN = "a.mp4,gate,0,8,learn\n"
PLAIN = HEADER + LEARN + "a.mp4,gate,8,75.125,normal\n"
seeded = settings(derandomize=True, max_examples=80, deadline=None, database=None)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.csv"

    def read_content(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [
            (clip.name, clip.camera, span.start_seconds, span.end_seconds, span.label)
            for clip in read_labels(path)
            for span in clip.spans
        ]

    return read_content


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , "),
        "sep=;\n" + PLAIN.replace(",", ";").replace("75.125", "75,125"),
        "Gate labels\n\n" + PLAIN + ",,,,\n# checked\n" + HEADER,
        PLAIN.replace("75.125", "1:15.125").replace(",8,", ",00:00:08,"),
        "Label,Note,End Seconds,startSeconds,Camera,VIDEO\nNormal,x,75.125,8,gate,a.mp4\nLEARN,,8,0,gate,a.mp4",
    ],
)
def test_ordinary_forms_read_alike(read, text):
    assert read(text) == [("a.mp4", "gate", 0, 8, "learn"), ("a.mp4", "gate", 8, 75.125, "normal")]


def test_two_spellings_of_an_accent_are_one_camera(read):
    rows = read(HEADER + "a.mp4,caf\u00e9,0,8,learn\nb.mp4,cafe\u0301,0,8,normal")
    assert [row[1] for row in rows] == ["caf\u00e9"] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no header"),
        (HEADER, "nothing to score"),
        (HEADER + LEARN, "nothing to score"),
        (PLAIN.encode("utf-16"), "not UTF-8"),
        (PLAIN.replace(",label", ",kind"), "no column label"),
        (PLAIN.replace(",label", ",label,label"), "two columns are named label"),
        (PLAIN + "a.mp4,gate,70,80,abnormal", "line 4: .* overlaps that on line 3"),
        (PLAIN + "a.mp4,gate,90,80,abnormal", "line 4: .* not after its start"),
        (PLAIN + "a.mp4,gate,80,90,panic", "line 4: there is no label 'panic'"),
        (PLAIN + "a.mp4,hall,80,90,normal", "line 4: .* one camera"),
        (PLAIN + "b.mp4,hall,0,9,normal", "line 4: camera 'hall' has no learn span"),
        (PLAIN + "a.mp4,gate,80,nan,normal", "line 4: end_seconds is 'nan'"),
        (PLAIN + "a.mp4,gate,-1,90,normal", "line 4: start_seconds is '-1'"),
        (PLAIN + 'b.mp4,gate,0,"1,200",normal', "line 4: .* Write 1.200 or 1200"),
        (PLAIN + "a.mp4,gate,80,5,90,normal", "line 4: it has more cells"),
        (PLAIN + "a.mp4,gate,80", "line 4: label is empty"),
        (PLAIN + "rtsp://u:secret@h/a,gate,0,9,normal", "line 4: the video is not a file"),
        (PLAIN + "a\0.mp4,gate,80,90,normal", "line 4: .* control character"),
    ],
)
def test_a_slip_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_span_includes_its_start_and_not_its_end():
    times = np.cumsum(np.full(100, 0.1)) - 0.1  # rounding puts many just under their tenth
    span = Span(6, 9.4, Label.NORMAL)
    assert span.frames(times) == slice(60, 94)
    assert [index for index, time in enumerate(times) if span.holds(time)] == list(range(60, 94))


@seeded
@given(
    edges=st.lists(st.integers(0, 10**7), min_size=3, max_size=8, unique=True).map(sorted),
    name=st.text("ab é東,;\"'#%", min_size=1).map(lambda text: f"v{text}.mp4"),
    delimiter=st.sampled_from(",;\t"),
    order=st.randoms(),
)
def test_what_a_spreadsheet_writes_is_read_back(read, edges, name, delimiter, order):
    labels = ["learn", *order.choices(["normal", "abnormal"], k=len(edges) - 2)]
    rows = [(name, "c", edges[i] / 1000, edges[i + 1] / 1000, label) for i, label in enumerate(labels)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([COLUMNS, *order.sample(rows, len(rows))])
    assert read(text.getvalue()) == rows


@seeded
@given(at=st.integers(0, len(PLAIN)), junk=st.text(',;"\n\r\0:.e-19a', max_size=6), cut=st.integers(0, 5))
def test_damage_gives_sound_spans_or_one_clear_line(read, at, junk, cut):
    with contextlib.suppress(InputError):
        rows = read(PLAIN[:at] + junk + PLAIN[at + cut :])
        assert all(0 <= start < end < np.inf for _, _, start, end, _ in rows)
