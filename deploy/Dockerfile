# From the repository's root: docker build -f deploy/Dockerfile [--target worker|worker-gpu] .
FROM python:3.11-slim AS base
RUN useradd --uid 10001 --home-dir /tmp nightquill && install -d -o nightquill -m 700 /data
# The bot and workers may share /data, so it is neither the home nor the working directory.
ENV NIGHTQUILL_HOME=/data PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
VOLUME /data

FROM base AS worker
RUN --mount=target=/src pip install --constraint /src/constraints.txt '/src[s3,train]'
USER 10001
CMD ["nightquill", "worker"]

# CUDA comes from pip. The runtime mounts the driver and nvidia-smi, on some hosts in /usr/local/nvidia.
FROM base AS worker-gpu
RUN --mount=target=/src pip install --constraint /src/constraints.txt '/src[s3,gpu]'
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    PATH=$PATH:/usr/local/nvidia/bin \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 10001
CMD ["nightquill", "worker", "--require-gpu"]

FROM base AS bot
# Debian keeps only the latest build of a package, so a pin would soon stop the build.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/*
RUN --mount=target=/src pip install --constraint /src/constraints.txt '/src[s3]'
ENV NIGHTQUILL_LOCAL_WORKER=false
USER 10001
CMD ["nightquill", "run"]
