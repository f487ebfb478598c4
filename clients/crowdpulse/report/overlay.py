"""Draws a decision on its picture. Every size follows the picture's, so it reads alike from 320 px to 4K."""

import math
import textwrap
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from crowdpulse.report import words
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.sampling import Picture, resize

WHITE, GREY = (255, 255, 255), (95, 100, 110)
DARK = (30, 20, 20)  # outlines a region, so that it shows on any background
RED, AMBER, CYAN = (225, 45, 45), (255, 190, 60), (0, 215, 255)
STATE_COLOURS = {
    pb.STATE_LEARNING: (45, 105, 205),
    pb.STATE_NORMAL: (25, 135, 80),
    pb.STATE_ALARM: RED,
    pb.STATE_BLIND: (165, 105, 0),
}
PALE, GREEN = (215, 215, 190), (70, 235, 110)
HEADINGS = {
    pb.DIRECTION_LEFT: (-1, 0),
    pb.DIRECTION_RIGHT: (1, 0),
    pb.DIRECTION_FRONT: (0, 1),
    pb.DIRECTION_BACK: (0, -1),
}
FONT = cv2.FONT_HERSHEY_SIMPLEX
FLOW_SECONDS = 0.4  # an arrow shows where a point will be this much later
MIN_ARROW_PIXELS = 2
BARB_TURN = (1 + 1j) / math.sqrt(2)  # 45 degrees
MAX_CAPTION_LINES = 3


class Overlay:
    """Draws in place on an RGB picture."""

    def __init__(self, canvas: Picture) -> None:
        self._canvas = canvas
        self._height, self._width = canvas.shape[:2]
        self._unit = max(round(min(math.sqrt(self._width * self._height) / 42, self._width / 34)), 4)
        """The height of a capital letter, in pixels."""
        self._stroke = max(round(self._unit / 12), 1)
        self._font_scale = self._unit / 21  # a capital is about 21 pixels high at scale 1

    def flow(self, vectors: Iterable[pb.FlowVector]) -> None:
        """An arrow for each, all in one call, as a packed scene has hundreds."""
        rows = np.array([(v.x, v.y, v.x_per_second, v.y_per_second) for v in vectors]).reshape(-1, 2, 2)
        place, velocity = np.nan_to_num(rows, posinf=1, neginf=-1).swapaxes(0, 1)
        ends = np.stack([place, place + FLOW_SECONDS * velocity])
        tail, head = np.rint(ends.clip(0, 1) * (self._width - 1, self._height - 1)) @ (1, 1j)
        long_enough = abs(tail - head) >= MIN_ARROW_PIXELS
        tail, head = tail[long_enough], head[long_enough]
        barb = (tail - head) * np.minimum(self._unit / 2.5 / abs(tail - head), 0.5)
        strokes = np.stack([tail, head, head + barb * BARB_TURN, head, head + barb / BARB_TURN], axis=1)
        points = np.rint(np.stack([strokes.real, strokes.imag], axis=-1)).astype(np.int32)
        cv2.polylines(self._canvas, list(points), False, CYAN, self._stroke, cv2.LINE_AA)

    def grid(self, grid: pb.Grid) -> None:
        if not (grid.x and grid.y):
            return
        # Outer cells have no end, so the lines stop one cell beyond the last.
        (left, right), (top, bottom) = (_one_cell_beyond(lines) for lines in (grid.x, grid.y))
        ends = [((x, top), (x, bottom)) for x in grid.x] + [((left, y), (right, y)) for y in grid.y]
        for start, end in ends:
            cv2.line(self._canvas, self._point(*start), self._point(*end), PALE, self._stroke)

    def tracks(self, tracks: Iterable[pb.Track]) -> None:
        radius = self._unit // 2
        for track in tracks:
            (x, y), colour = self._point(track.x, track.y), RED if track.abnormal else GREEN
            cv2.circle(self._canvas, (x, y), radius, colour, 2 * self._stroke, cv2.LINE_AA)
            if track.direction in HEADINGS:
                across, down = (radius * step for step in HEADINGS[track.direction])
                tail, head = (x + across, y + down), (x + 3 * across, y + 3 * down)
                cv2.arrowedLine(self._canvas, tail, head, colour, 2 * self._stroke, cv2.LINE_AA, 0, 0.4)
            origin, scale = (x + radius, y - radius), 0.7 * self._font_scale
            cv2.putText(self._canvas, str(track.id), origin, FONT, scale, colour, self._stroke, cv2.LINE_AA)

    def regions(self, decision: pb.Decision) -> None:
        colour = RED if decision.state == pb.STATE_ALARM else AMBER
        for region in decision.regions:
            corners = (
                self._point(region.left, region.top),
                self._point(region.left + region.width, region.top + region.height),
            )
            cv2.rectangle(self._canvas, *corners, DARK, 3 * self._stroke + 2)
            cv2.rectangle(self._canvas, *corners, colour, 3 * self._stroke)

    def header(self, decision: pb.Decision, alarm_level: float) -> None:
        """The state, the score while there is one, and the time."""
        unit, bar = self._unit, round(2.4 * self._unit)
        baseline = (bar + unit) // 2
        self._canvas[:bar] //= 4
        state_width = self._text_width("LEARNING") + 2 * unit
        self._canvas[:bar, :state_width] = STATE_COLOURS.get(decision.state, GREY)
        state = words.state_name(decision.state).upper()
        self._text(state, (state_width - self._text_width(state)) // 2, baseline)
        time = words.clock(decision.time_seconds)
        self._text(time, self._width - self._text_width("0" * len(time)), baseline)
        if decision.state in (pb.STATE_NORMAL, pb.STATE_ALARM):
            self._meter(decision.score / alarm_level, state_width + unit, bar // 2)
            self._text(f"score {decision.score:.1f}", state_width + 8 * unit, baseline)

    def caption(self, text: str) -> None:
        if not text.strip():
            return
        unit, pitch = self._unit, round(1.8 * self._unit)
        columns = max(int(len(text) * (self._width - 2 * unit) / max(self._text_width(text), 1)), 8)
        while True:
            lines = textwrap.wrap(text, columns, max_lines=MAX_CAPTION_LINES, placeholder="...")
            if columns <= 8 or max(map(self._text_width, lines)) <= self._width - 2 * unit:
                break
            columns -= 1
        top = max(self._height - len(lines) * pitch - unit // 2, 0)
        self._canvas[top:] //= 4
        for row, line in enumerate(lines):
            self._text(line, unit, top + row * pitch + round(1.6 * unit))

    def _meter(self, share_of_alarm: float, left: int, middle: int) -> None:
        """A bar that is half full, at its mark, at the alarm level."""
        half_width, half_height = 3 * self._unit, self._unit // 3
        bar = self._canvas[middle - half_height : middle + half_height, left : left + 2 * half_width]
        bar[:] = GREY
        bar[:, : round(half_width * _clamp(share_of_alarm, 2))] = RED if share_of_alarm >= 1 else WHITE
        mark, reach = left + half_width, 2 * half_height + 1
        cv2.line(self._canvas, (mark, middle - reach), (mark, middle + reach), WHITE, self._stroke)

    def _point(self, x: float, y: float) -> tuple[int, int]:
        return round(_clamp(x, 1) * (self._width - 1)), round(_clamp(y, 1) * (self._height - 1))

    def _text(self, text: str, left: int, baseline: int) -> None:
        origin = (left, baseline)
        cv2.putText(self._canvas, text, origin, FONT, self._font_scale, WHITE, self._stroke, cv2.LINE_AA)

    def _text_width(self, text: str) -> int:
        return cv2.getTextSize(text, FONT, self._font_scale, self._stroke)[0][0]


def canvas_from(picture: Picture, scale: float) -> Picture:
    """A scaled copy to draw on."""
    width, height = (max(round(side * scale), 1) for side in picture.shape[1::-1])
    canvas = resize(picture, (width, height))
    return canvas.copy() if canvas is picture else canvas


def _one_cell_beyond(lines: Sequence[float]) -> tuple[float, float]:
    cell = (lines[-1] - lines[0]) / max(len(lines) - 1, 1)
    return lines[0] - cell, lines[-1] + cell


def _clamp(value: float, top: float) -> float:
    return min(value, top) if value > 0 else 0.0
