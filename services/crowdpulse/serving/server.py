"""A gRPC server for one service: TLS, the token, health, reflection and draining."""

import hmac
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from crowdpulse.client.addresses import Address
from crowdpulse.client.security import read_pem
from crowdpulse.client.transport import SERVER_OPTIONS
from crowdpulse.errors import InputError
from crowdpulse.serving.admission import Admission
from crowdpulse.serving.config import Limits, Listener
from crowdpulse.serving.probes import ProbeServer

SPARE_THREADS = 32  # for health checks and refusals, however many streams there are


class Service(Protocol):
    @property
    def full_name(self) -> str: ...

    def add_to(self, server: grpc.Server) -> None: ...


class TokenCheck(grpc.ServerInterceptor):
    """Everything but health needs the token."""

    def __init__(self, token: str) -> None:
        self._expected = f"Bearer {token}".encode()

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        given = (
            dict(handler_call_details.invocation_metadata).get("authorization", "").encode(errors="replace")
        )
        if hmac.compare_digest(given, self._expected) or handler_call_details.method.startswith(
            f"/{health.SERVICE_NAME}/"
        ):
            return continuation(handler_call_details)
        return grpc.stream_stream_rpc_method_handler(_refuse)


def _refuse(_: object, context: grpc.ServicerContext) -> Any:
    context.abort(
        grpc.StatusCode.UNAUTHENTICATED, "the token is missing or wrong. Set --token to the service's own."
    )


class Server:
    def __init__(self, service: Service, admission: Admission, listener: Listener, limits: Limits) -> None:
        self._admission, self._drain_seconds = admission, limits.drain_seconds
        self._server = grpc.server(
            ThreadPoolExecutor(2 * limits.max_streams + SPARE_THREADS),  # a stream's own, and a shared call's
            interceptors=[TokenCheck(listener.token)] if listener.token else [],
            options=SERVER_OPTIONS,
        )
        service.add_to(self._server)
        self._health = health.HealthServicer()
        self._health.set(service.full_name, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = (service.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(names, self._server)
        self.address = Address(listener.address.host, self._bind(listener))
        self.metrics_address = ProbeServer(listener.metrics_address, lambda: not admission.draining).address
        self._server.start()

    def _bind(self, listener: Listener) -> int:
        try:
            if listener.tls_key is None or listener.tls_cert is None:
                return self._server.add_insecure_port(str(listener.address))
            credentials = grpc.ssl_server_credentials(
                [(read_pem(listener.tls_key), read_pem(listener.tls_cert))]
            )
            return self._server.add_secure_port(str(listener.address), credentials)
        except RuntimeError:
            also = ", and that --tls-key is the key of --tls-cert" if listener.tls_cert else ""
            raise InputError(
                f"Cannot listen on {listener.address}. Check that the address is this machine's and is free{also}."
            ) from None

    def stop(self) -> None:
        """Refuses new streams, and hands the open ones over."""
        self._health.enter_graceful_shutdown()
        self._admission.drain()
        self._server.stop(self._drain_seconds).wait()
