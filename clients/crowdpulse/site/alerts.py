"""What is sent to webhooks and MQTT. docs/alerts.md describes every field."""

import time
import uuid
from datetime import UTC, datetime
from typing import Any, Literal, get_args

VERSION = 1
AlertType = Literal["event.started", "event.ended", "camera.health", "heartbeat"]
ALERT_TYPES: tuple[AlertType, ...] = get_args(AlertType)

Json = dict[str, Any]


def utc_text(unix_seconds: float) -> str:
    return datetime.fromtimestamp(unix_seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def event_alert(site: str, camera: Json, event: Json) -> Json:
    """The start of an open event, or the end of any other."""
    kind = event["kind"].replace("_", " ")
    where = f"{camera['name']} ({', '.join(event['zones'])})" if event["zones"] else camera["name"]
    alert_type: AlertType = "event.ended" if event["end_time"] else "event.started"
    if event["interrupted"]:
        text = f"{where}: the {kind} can no longer be followed, and may be going on"
    else:
        text = (
            f"{where}: the {kind} has ended" if event["end_time"] else f"{where}: {kind}. {event['reason']}"
        )
    again = f".{event['resumed']}" if event["resumed"] else ""  # or receivers would drop it as a repeat
    alert_id = f"{event['id']}.{alert_type.removeprefix('event.')}{again}"
    return _alert(alert_type, site, text, camera=camera, event=event) | {"id": alert_id}


def health_alert(site: str, camera: Json, status: str, detail: str) -> Json:
    text = f"{camera['name']} is {status}" + (
        f": {detail}" if detail and not detail.startswith(status) else ""
    )
    return _alert("camera.health", site, text, camera=camera, health={"status": status, "detail": detail})


def heartbeat_alert(site: str, counts: dict[str, int]) -> Json:
    text = f"{site}: " + ", ".join(f"{count} {status}" for status, count in counts.items())
    return _alert("heartbeat", site, text, counts=counts)


def _alert(alert_type: AlertType, site: str, text: str, **parts: Json) -> Json:
    head = {"version": VERSION, "id": str(uuid.uuid4()), "type": alert_type, "time": utc_text(time.time())}
    return head | {"site": site, "text": text} | parts
