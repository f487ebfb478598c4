# Targets: serving (the default), gpu and training. Build from the repository's root:
#   docker build -f deploy/Dockerfile --target serving -t crowdpulse:0.1.0 .

# Any Debian-like image will do that has python3, 3.11 or later, with its venv module.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS wheel
WORKDIR /source
COPY deploy/locks/build.txt ./
RUN python3 -m venv /opt/build && /opt/build/bin/pip install --no-cache-dir --no-deps -r build.txt
COPY pyproject.toml README.md ./
COPY protos protos
COPY services services
COPY clients clients
COPY training training
RUN /opt/build/bin/hatchling build --target wheel --directory /wheel

FROM ${BASE_IMAGE} AS base
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp --shell /usr/sbin/nologin crowdpulse \
    && install -d -o crowdpulse -g crowdpulse /store /data \
    && python3 -m venv /opt/venv
# The official base ships its standard library without bytecode, and a container cannot write any, so every start
# would compile it again. pip compiles what it installs.
RUN python3 -m compileall -q -x '/(tests?|site-packages)/' "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')"
ENV PATH=/opt/venv/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    HOME=/tmp \
    PYTHONUNBUFFERED=1 \
    CROWDPULSE_STORE=/store \
    CROWDPULSE_LISTEN=0.0.0.0:50051 \
    CROWDPULSE_METRICS=0.0.0.0:9451
WORKDIR /data
COPY deploy/ready.py /opt/ready.py
EXPOSE 50051 9451
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["python3", "-I", "-S", "/opt/ready.py"]
ENTRYPOINT ["crowdpulse"]
CMD ["--help"]

FROM base AS training
HEALTHCHECK NONE
COPY deploy/locks/training.txt /opt/lock.txt
RUN pip install --no-cache-dir --no-deps --only-binary :all: -r /opt/lock.txt
COPY --from=wheel /wheel /opt/wheel
RUN pip install --no-cache-dir --no-deps --no-index /opt/wheel/*.whl && pip check
USER 10001:10001

FROM base AS gpu
COPY deploy/locks/gpu.txt /opt/lock.txt
# CUDA and cuDNN come as wheels, in folders where the loader would not look.
RUN pip install --no-cache-dir --no-deps --only-binary :all: -r /opt/lock.txt \
    && find /opt/venv -type d -path '*/nvidia/*/lib' >/etc/ld.so.conf.d/cuda.conf \
    && ldconfig
COPY --from=wheel /wheel /opt/wheel
RUN pip install --no-cache-dir --no-deps --no-index /opt/wheel/*.whl
ENV CROWDPULSE_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001

FROM base AS serving
COPY deploy/locks/serving.txt /opt/lock.txt
RUN pip install --no-cache-dir --no-deps --only-binary :all: -r /opt/lock.txt
COPY --from=wheel /wheel /opt/wheel
RUN pip install --no-cache-dir --no-deps --no-index /opt/wheel/*.whl && pip check
USER 10001:10001
