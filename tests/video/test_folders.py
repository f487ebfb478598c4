import cv2
import numpy as np
import pytest

from crowdpulse.video.sources import open_source
from tests.video.clips import picture, read


def fill(folder, names, convert=lambda image: image):
    folder.mkdir(exist_ok=True)
    for index, name in enumerate(names):
        (folder / name).write_bytes(cv2.imencode(name[name.rindex(".") :], convert(picture(index)))[1])
    return folder


@pytest.mark.parametrize(
    ("suffix", "convert"),
    [
        ("jpg", lambda image: image),
        ("JPEG", lambda image: image[..., 0]),
        ("tif", lambda image: image[..., 0]),
        ("tiff", lambda image: image.astype(np.uint16) * 257),
        ("png", lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)),
    ],
)
def test_natural_order_among_stray_files(tmp_path, suffix, convert):
    folder = fill(tmp_path / "gate 3: 100%d é 广场", [f"frame_{n}.{suffix}" for n in range(2, 14)], convert)
    fill(folder, ["mask.png", "._frame_2.jpg", "cam3_mask.png", "Screenshot 2026-01-02.png"])
    (folder / "Thumbs.db").write_bytes(b"\0")
    (folder / "notes_1.txt").write_text("hello")
    (folder / "frame_1.jpg").mkdir()
    indices, times, source = read(folder)
    assert indices == list(range(12))
    assert times == pytest.approx(list(np.arange(12) / 10))
    assert (source.fps, source.duration_seconds, source.warning) == (10, 1.2, None)


@pytest.mark.parametrize("copy", ["{}_mask.png", "{}.png", "{} - Copy.jpg", "{} (1).jpg"])
@pytest.mark.parametrize("copied", [[3], range(12)])
def test_a_frames_mask_or_copy_is_not_another_frame(tmp_path, copy, copied):
    fill(tmp_path, [f"cam2_{n}.jpg" for n in range(12)])
    fill(tmp_path, copies := [copy.format(f"cam2_{n}") for n in copied], np.zeros_like)
    indices, _, source = read(tmp_path)
    assert indices == list(range(12))
    assert f"{len(copies)} image(s) that repeat" in source.warning
    assert copies[0] in source.warning


@pytest.mark.parametrize(
    "stems",
    [
        ["cam1", "cam1 (2)", "cam1 (3)"],
        ["cam1 (1)", "cam1 (2)", "cam1 (10)"],
        ["1_calm", "2_calm", "3_panic"],
        ["a1", "a2", "a3", "a4", "a5", "a6", "a7", "a8", "b1", "b2"],
        ["0f3a", "1c77", "2b90", "a1ff", "be21"],
    ],
)
def test_frames_that_are_named_in_other_ways_are_all_read(tmp_path, stems):
    indices, _, source = read(fill(tmp_path, [f"{stem}.png" for stem in stems]))
    assert (indices, source.warning) == (list(range(len(stems))), None)


def test_fps_sets_the_rate(tmp_path):
    assert read(fill(tmp_path, ["a.png", "b.png", "c.png"]), fps=2)[1] == [0, 0.5, 1]


def test_colours_are_rgb(tmp_path):
    fill(tmp_path, ["1.png", "2.png"], lambda image: np.full_like(image, (0, 0, 255)))
    with open_source(str(tmp_path)) as source:
        assert next(source.frames()).rgb()[0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_damaged_images_leave_a_gap_and_a_warning(tmp_path, suffix):
    fill(tmp_path, [f"{n}.{suffix}" for n in range(5)])
    (tmp_path / f"0.{suffix}").write_bytes(b"")
    cut = tmp_path / f"3.{suffix}"
    cut.write_bytes(cut.read_bytes()[:2000])
    indices, times, source = read(tmp_path, fps=1)
    assert (indices, times) == ([1, 2, 4], [0, 1, 3])
    assert "2 image(s)" in source.warning
    assert f"0.{suffix}" in source.warning
