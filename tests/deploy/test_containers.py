"""The serving image, and what Compose and the chart start in it. One file, so that it is built once."""

import json
import math
import os
import re
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from crowdpulse.artifacts import Store
from crowdpulse.evaluation.simulated import escape, film
from crowdpulse.scoring.registry import METHODS
from crowdpulse.serving.catalogue import SERVICES
from tests.artifacts.stores import BUCKET, KEY, SECRET, start_once
from tests.deploy import image as images
from tests.deploy.commands import CHART, run
from tests.deploy.engine import Engine
from tests.deploy.network import Network
from tests.deploy.specs import Release, compose_services, from_compose, render

PATIENT = {"CROWDPULSE_DEADLINE_SECONDS": "20"}  # a busy machine must not look like a hung replica
QUICK = {"CROWDPULSE_QUICK": "true"}
MAX_BLIND_TICKS = 10
NOBODY = 65534
CAMERAS = 9  # three gateways then have three each, which they share evenly among three replicas of a stage


@pytest.fixture(scope="module")
def image(program, tmp_path_factory):
    if os.geteuid():
        pytest.skip("Making a base image and namespaces needs root.")
    start_once(program("weed"))  # it warms up during the build
    buildah = images.Buildah(program("buildah"), tmp_path_factory.mktemp("images"))
    run("mount", "-t", "tmpfs", "images", buildah.folder)  # on a disk, copying layers takes minutes
    try:
        images.build_base(buildah, program("debootstrap"))
        yield images.build(buildah, "serving")
    finally:
        run("umount", "--lazy", buildah.folder)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    folder.chmod(0o755)
    film(escape(1, 13, fps=10), folder / "escape.mp4")
    film(replace(escape(1, 13, fps=10), seconds=12, incidents=()), folder / "calm.mp4")
    shutil.copy(Path(__file__).with_name("cameras.py"), folder)
    return folder


@pytest.fixture
def engine(image, program, tmp_path):
    with closing(Network(program("ip"))) as network, closing(Engine(image, network, tmp_path)) as running:
        yield running


def assert_escape_caught(output):
    decisions = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    assert [decision["frame_index"] for decision in decisions] == list(range(160))
    assert {method["name"] for method in decisions[-1]["methods"]} == set(METHODS)
    assert "METHOD_STATUS_MISSING" not in {method["status"] for method in decisions[-1]["methods"]}
    assert "STATE_ALARM" in {decision["state"] for decision in decisions[130:]}


def with_clips(spec, clips, *command):
    mounts = spec.mounts | {"/clips": (clips, True)}
    return replace(spec, name="client", command=list(command), mounts=mounts, hostnames=())


def test_watch_runs_in_the_image_as_its_own_user(image, clips):
    def inside(*command):
        return image.buildah("run", f"--volume={clips}:/clips:ro", image.container, "--", *command)

    assert inside("id") == "uid=10001(crowdpulse) gid=10001(crowdpulse) groups=10001(crowdpulse)"
    assert_escape_caught(
        inside("crowdpulse", "watch", "/clips/escape.mp4", "--decisions=-", "--report=r.html")
    )
    assert (image.root / "data" / "r.html").stat().st_uid == 10001
    [packages] = image.root.glob("opt/venv/lib/*/site-packages")
    assert not (packages / "torch").exists()


def test_a_start_in_the_image_compiles_nothing(image):
    check = (
        "import os, sys, crowdpulse.cli.watching, crowdpulse.serving.running, crowdpulse.site.running;"
        "cached = [getattr(module, '__dict__', {}).get('__cached__') for module in list(sys.modules.values())];"
        "print([path for path in cached if path and not os.path.exists(path)])"
    )
    assert image.buildah("run", image.container, "--", "python3", "-B", "-c", check) == "[]"


def test_compose_starts_a_working_system(engine, image, clips, program, tmp_path):
    services = compose_services(program)
    specs = {
        name: from_compose(name, service, image, tmp_path)
        for name, service in services.items()
        if name != "grafana"
    }
    prometheus = start_prometheus(engine, specs["prometheus"], services["prometheus"], program)
    running = engine.up(replace(specs[name], env=specs[name].env | PATIENT) for name in SERVICES)
    site = engine.up([specs["site"]])["site"]

    arguments = ("/clips/escape.mp4", "--server=gateway:50051", "--insecure", "--decisions=-")
    watch = engine.start(with_clips(specs["motion"], clips, "crowdpulse", "watch", *arguments))
    assert_escape_caught(watch.result())
    assert "Read-only" in running["gateway"].execute("touch", "/data/file").stderr
    assert site.execute(*specs["gateway"].health_check).returncode  # as nothing serves /readyz there

    assert_site_judges(site, ("operator", site.execute("cat", "/data/password").stdout.strip()))
    assert_monitoring_has_data(prometheus)

    site.terminate()
    site.result()
    assert Store(str(tmp_path / "store")).profiles.names() == ["simulated"]


def start_prometheus(engine, spec, service, program):
    """Debian's build stands in for the image, with the same arguments and files."""
    os.chown(spec.mounts["/prometheus"][0], NOBODY, NOBODY)
    mounts = spec.mounts | {"/opt/prometheus": (Path(program("prometheus")), True)}
    command = ["/opt/prometheus", *service["command"]]
    return engine.start(replace(spec, command=command, mounts=mounts, user=f"{NOBODY}:{NOBODY}"))


def assert_site_judges(site, login):
    assert site.get(":8080/").status_code == 401
    assert site.get(":8080/", auth=login).is_success
    site.until(lambda: site.get(":8080/api/site", auth=login).json()["cameras"][0]["state"] == "normal")


def assert_monitoring_has_data(prometheus):
    def values(query):
        answer = prometheus.get(":9090/api/v1/query", params={"query": query})
        assert answer.is_success, answer.text
        return [float(series["value"][1]) for series in answer.json()["data"]["result"]]

    prometheus.until(lambda: values("count(up == 1)") == [len(SERVICES)])
    dashboard = json.loads((CHART / "monitoring" / "dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    queries = [query.replace("$__rate_interval", "1m").replace("$namespace", ".*") for query in queries]
    # A rule gives nothing while all is well, but each series that it reads must exist.
    rules = (CHART / "monitoring" / "alerts.yml").read_text().replace(', state="blind"', "")
    for query in (*queries, *re.findall(r"\w+\{job=.*?\}", rules)):
        prometheus.until(lambda query=query: any(map(math.isfinite, values(query))), query)
    [group] = prometheus.get(":9090/api/v1/rules").json()["data"]["groups"]
    assert not [rule["lastError"] for rule in group["rules"] if rule["health"] == "err"]


def test_the_profiles_of_compose_reach_the_code(engine, image, program, tmp_path):
    """In the serving image, which lacks only torch and CUDA: the grid needs neither."""
    services = compose_services(program)
    training, gpu = (from_compose(name, services[name], image, tmp_path) for name in ("training", "must-gpu"))
    trainer, must = engine.start(replace(training, env=training.env | QUICK)), engine.start(gpu)
    trainer.result()
    assert Store(str(tmp_path / "store")).models.versions("grid")
    assert must.process.wait(60) == 1
    assert "CUDA cannot be used" in must.log
    assert "must" in gpu.hostnames


def test_the_chart_starts_a_working_system(engine, image, clips, program, tmp_path):
    camera = {"id": "gate-3", "source": "${SOURCE}", "loop": True, "learn_seconds": 5}
    values = {
        "defaults": {"env": PATIENT},
        "site": {"enabled": True, "workers": 1, "envSecret": "cameras", "config": {"cameras": [camera]}},
    }
    release = Release(render(program, values), image, tmp_path, {"cameras": {"SOURCE": "/clips/calm.mp4"}})
    engine.up(release.specs("Deployment"))
    [spec] = release.specs("StatefulSet")
    site = engine.up([replace(spec, mounts=spec.mounts | {"/clips": (clips, True)})])["site"]
    assert_site_judges(site, ("operator", release.secrets["crowdpulse-login"]["password"]))

    watch = ("crowdpulse", "watch", "/clips/escape.mp4", "--server=crowdpulse-gateway:50051", "--decisions=-")
    client = with_clips(spec, clips, *watch, "--tls-ca=/tls/ca.crt")
    assert_escape_caught(engine.start(client).result())
    stranger = engine.start(replace(client, env=client.env | {"CROWDPULSE_TOKEN": "another"}))
    assert stranger.process.wait(60) == 1
    assert "the token is missing or wrong" in stranger.log


def test_the_charts_training_publishes_to_s3(engine, image, s3, program, tmp_path):
    url = f"s3://{BUCKET}/chart"
    values = {
        "store": {"s3": {"url": url, "endpoint": s3.endpoint, "existingSecret": "keys"}},
        "training": {"job": True, "schedule": "@weekly", "method": "grid", "args": ["--quick"]},
    }
    objects = render(program, values)
    keys = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
    release = Release(objects, image, tmp_path, {"keys": keys})
    [job], [scheduled] = release.specs("Job"), release.specs("CronJob")
    engine.start(replace(job, own_network=False)).result()
    assert Store(url).models.versions("grid")
    assert (scheduled.command, scheduled.env) == (job.command, job.env)
    assert all(job.env.items() <= service.env.items() for service in release.specs("Deployment"))


def test_three_replicas_share_the_streams_and_one_takes_them_back(engine, image, clips, program, tmp_path):
    release = Release(render(program, {"defaults": {"env": PATIENT}}), image, tmp_path)
    specs = release.specs("Deployment")
    first = engine.up(specs)
    arguments = ("crowdpulse-gateway:50051", "/clips/calm.mp4", str(CAMERAS))
    cameras = engine.start(with_clips(specs[0], clips, "python3", "/clips/cameras.py", *arguments))
    cameras.until(lambda: "learned" in cameras.log)

    def each_has(streams, *replicas):
        return all(one.metric("crowdpulse_streams") == streams for each in replicas for one in each.values())

    second, third = engine.up(specs), engine.up(specs)
    cameras.until(lambda: each_has(CAMERAS / 3, first, second, third))
    for leaving in (first, second):  # so that no replica which saw the learning is left
        for replica in leaving.values():
            replica.terminate()
        for replica in leaving.values():
            replica.result()
    cameras.until(lambda: each_has(CAMERAS, third))
    answered = third["gateway"].metric("crowdpulse_frames_total")
    cameras.until(lambda: third["gateway"].metric("crowdpulse_frames_total") > answered + 10 * CAMERAS)
    cameras.terminate()

    seen, afresh = json.loads(cameras.result().splitlines()[-1]).values()
    assert len(seen) > 10 * CAMERAS
    assert all(decision["in_turn"] and decision["handling"] == "HANDLING_ANALYSED" for decision in seen)
    assert not any("METHOD_STATUS_LEARNING" in decision["methods"] for decision in seen + afresh)
    # A profile holds no picture, so on a new gateway a camera needs a few ticks to see motion again.
    opened = sum(replicas["gateway"].log.count("A stream opened") for replicas in (first, second, third))
    moves = opened - 2 * CAMERAS
    assert sum(decision["state"] == "STATE_BLIND" for decision in seen) <= moves * MAX_BLIND_TICKS
    assert {decision["state"] for decision in seen[-CAMERAS:] + afresh} == {"STATE_NORMAL"}
