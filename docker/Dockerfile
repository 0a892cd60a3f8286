# Build from the repository's root: docker build -f docker/Dockerfile -t freshet .
# Debian 13's librdkafka can log in to Kafka 4 with SCRAM; Debian 12's cannot.
ARG BASE=debian:13-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/install-packages scripts/install-build-packages scripts/
RUN scripts/install-build-packages dpkg-dev file
COPY . .
RUN --mount=type=cache,target=/ccache \
    CCACHE_DIR=/ccache scripts/package

FROM ${BASE}
RUN --mount=type=bind,from=build,source=/source/build/release,target=/package \
    groupadd --gid 10001 freshet \
    && useradd --uid 10001 --gid freshet --home-dir /var/lib/freshet --shell /usr/sbin/nologin freshet \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /package/freshet_*.deb curl \
    && apt-get clean && rm -rf /var/lib/apt/lists/*
COPY docker/healthcheck /usr/local/bin/freshet-healthcheck
USER 10001:10001
WORKDIR /var/lib/freshet
VOLUME /var/lib/freshet
EXPOSE 8470
HEALTHCHECK --interval=15s --timeout=10s --start-period=5m CMD ["freshet-healthcheck"]
ENTRYPOINT ["freshet"]
CMD ["--help"]
