"""Zones, as the site file, `watch --zones` and the page give them."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from crowdpulse.site.documents import Section
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.zones import MAX_CORNERS, MAX_NAME_LENGTH, MAX_ZONES, hide_everything


def _inside_picture(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("is outside the picture. Give fractions from 0 to 1, not pixels.")
    return value


Fraction = Annotated[float, AfterValidator(_inside_picture)]
Polygon = Annotated[tuple[tuple[Fraction, Fraction], ...], Field(min_length=3, max_length=MAX_CORNERS)]
KindName = Literal["surge", "dispersal", "gathering", "counterflow", "fast_mover"]


class Zone(Section):
    name: str = Field(min_length=1, max_length=MAX_NAME_LENGTH)
    polygon: Polygon
    mute: tuple[KindName, ...] = ()


class Zoning(Section):
    zones: tuple[Zone, ...] = ()
    ignore: tuple[Polygon, ...] = ()

    @model_validator(mode="after")
    def _few_and_distinct(self) -> Self:
        if len(self.zones) + len(self.ignore) > MAX_ZONES:
            raise ValueError(f"has too many zones. Give at most {MAX_ZONES}, ignore zones included.")
        if len({zone.name for zone in self.zones}) < len(self.zones):
            raise ValueError("has two zones with one name. Give each its own.")
        if hide_everything(self.ignore):
            raise ValueError(
                "ignores the whole picture, so nothing could be judged. Shrink the ignore zones."
            )
        return self

    def joined(self, other: "Zoning") -> "Zoning":
        """Raises ValidationError if names clash, or there are too many."""
        return Zoning(zones=self.zones + other.zones, ignore=self.ignore + other.ignore)

    def zone_messages(self) -> list[pb.Zone]:
        named = [
            pb.Zone(
                name=zone.name,
                polygon=_points(zone.polygon),
                muted_kinds=[pb.Kind.Value(f"KIND_{kind.upper()}") for kind in zone.mute],
            )
            for zone in self.zones
        ]
        return named + [pb.Zone(polygon=_points(polygon), ignored=True) for polygon in self.ignore]


def _points(polygon: Polygon) -> list[pb.Point]:
    return [pb.Point(x=x, y=y) for x, y in polygon]
