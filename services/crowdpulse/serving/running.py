"""Runs a service, or all of them, until told to stop."""

import json
import logging
import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from crowdpulse.artifacts import Store
from crowdpulse.client.security import Security
from crowdpulse.errors import InputError, UnavailableError
from crowdpulse.gateway.links import FEATURES, MOTION
from crowdpulse.scoring.current import CurrentModels
from crowdpulse.serving import catalogue
from crowdpulse.serving.admission import Admission
from crowdpulse.serving.catalogue import GATEWAY
from crowdpulse.serving.config import Limits, Listener
from crowdpulse.serving.gateway_service import GatewayService
from crowdpulse.serving.memory import spare_what_is_loaded, use_one_heap
from crowdpulse.serving.processes import ServiceProcess
from crowdpulse.serving.server import Server, Service
from crowdpulse.serving.stage_service import StageService

WAKE_EVERY_SECONDS = 0.2

log = logging.getLogger(__name__)


@dataclass
class Runner:
    listener: Listener
    limits: Limits
    store: Store
    stopping: bool = False

    def __post_init__(self) -> None:
        use_one_heap()

    def stop_on_signals(self, with_parent: bool) -> None:
        """A parent holds our standard input open, so its end is seen however it dies."""

        def stop(*_: object) -> None:
            self.stopping = True

        def await_parent() -> None:
            os.read(sys.stdin.fileno(), 1)
            stop()

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)
        if with_parent:
            threading.Thread(target=await_parent, daemon=True).start()

    def run_stage(self, name: str) -> None:
        batches = False
        if name == "must":
            from crowdpulse.scoring.must.device import CUDA
            from crowdpulse.scoring.must.network import check_device

            batches = check_device() == CUDA
        admission, models = Admission(name, self.limits), CurrentModels(self.store)
        self._run(name, StageService(name, models, admission, batches), admission, (), models.poll)

    def run_gateway(
        self, targets: Mapping[str, str], security: Security, children: Sequence[ServiceProcess] = ()
    ) -> None:
        admission = Admission(GATEWAY, self.limits)
        self._run(
            GATEWAY,
            GatewayService(targets, security, self.store, self.limits, admission),
            admission,
            children,
        )

    def run_all(self, stages: Sequence[str], log_level: str) -> None:
        """The gateway here, and each stage as a child that only this process has the token for."""
        token = secrets.token_urlsafe()
        shared = [f"--store={self.store.location}", f"--log-level={log_level}"]
        # A stage learns of a closed stream a moment after the gateway does, so it has room to spare.
        shared += [
            f"--max-streams={2 * self.limits.max_streams}",
            f"--idle-seconds={2 * self.limits.idle_seconds}",
        ]
        usual_ports = self.listener.metrics_address == catalogue.default_metrics_address(GATEWAY)
        with ExitStack() as stack:
            children = []
            for name in stages:
                metrics = catalogue.default_metrics_address(name) if usual_ports else catalogue.ANY_PORT
                child = ServiceProcess(
                    name, f"--metrics={metrics}", *shared, variables={"CROWDPULSE_TOKEN": token}
                )
                children.append(stack.enter_context(child))
            for child in children:
                stack.callback(child.process.terminate)  # all at once, before any is waited for
            self.run_gateway({child.name: child.address for child in children}, Security(token), children)

    def _run(
        self,
        name: str,
        service: Service,
        admission: Admission,
        children: Sequence[ServiceProcess],
        on_waking: Callable[[], None] = lambda: None,
    ) -> None:
        spare_what_is_loaded()
        server = Server(service, admission, self.listener, self.limits)
        try:
            own = {"service": name, "address": str(server.address), "metrics": str(server.metrics_address)}
            print(*map(json.dumps, (own, *(child.announcement for child in children))), sep="\n", flush=True)
            log.info("Serving on %s, with metrics on %s.", server.address, server.metrics_address)
            while not self.stopping:
                time.sleep(WAKE_EVERY_SECONDS)
                on_waking()
                if dead := [child.name for child in children if child.process.poll() is not None]:
                    raise UnavailableError(f"The {dead[0]} service has ended, so all have been stopped.")
        finally:
            log.info("Stopping.")
            server.stop()


def stage_targets(pairs: Sequence[str], stages: Sequence[str]) -> dict[str, str]:
    """From NAME=TARGET pairs, in which a name may come again. With none, `stages` at their usual ports."""
    if not pairs:
        return {name: str(catalogue.default_address(name)) for name in stages}
    targets: dict[str, str] = {}
    for typed, _, target in (pair.partition("=") for pair in pairs):
        name = catalogue.known(typed, catalogue.STAGES)
        targets[name] = f"{targets[name]},{target}" if name in targets else target
    if not {MOTION, FEATURES} < targets.keys():
        raise InputError(
            "The gateway needs motion, features and a method. Give each as --stage NAME=HOST:PORT."
        )
    return targets
