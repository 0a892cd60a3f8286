# Apache Kafka, Freshet, and a feeder of generated events. From the repository's root:
#   export FRESHET_HTTP_TOKEN=$(openssl rand -hex 24)
#   docker compose -f docker/compose.yaml up --build
# Or three instances that share six shards, with dashboards on the ports 8471 to 8473:
#   docker compose -f docker/compose.yaml --profile cluster up --build --scale freshet=0
services:
  kafka:
    image: apache/kafka:4.1.2
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: HOST://:9092,CONTROLLER://:9093,INSIDE://:19092
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTROLLER:PLAINTEXT,INSIDE:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  freshet:
    build: &build
      context: ..
      dockerfile: docker/Dockerfile
    command: [run, --brokers, "kafka:19092", --state, state]
    ports:
      - 127.0.0.1:8470:8470
    environment:
      FRESHET_HTTP_LISTEN: 0.0.0.0:8470
      FRESHET_HTTP_TOKEN: ${FRESHET_HTTP_TOKEN:?set it to the output of openssl rand -hex 24}
    volumes:
      - state:/var/lib/freshet
    restart: on-failure
    stop_grace_period: 2m
    depends_on: &after_kafka
      kafka:
        condition: service_healthy

  freshet-1: &instance
    profiles: [cluster]
    build: *build
    command: [run, --brokers, "kafka:19092", --state, state]
    environment:
      FRESHET_CLUSTER_SHARDS: "6"
      FRESHET_HTTP_LISTEN: 0.0.0.0:8470
      FRESHET_HTTP_TOKEN: ${FRESHET_HTTP_TOKEN:?set it to the output of openssl rand -hex 24}
    restart: on-failure
    stop_grace_period: 2m
    depends_on: *after_kafka
    hostname: freshet-1
    ports:
      - 127.0.0.1:8471:8470
    volumes:
      - state-1:/var/lib/freshet

  freshet-2:
    <<: *instance
    hostname: freshet-2
    ports:
      - 127.0.0.1:8472:8470
    volumes:
      - state-2:/var/lib/freshet

  freshet-3:
    <<: *instance
    hostname: freshet-3
    ports:
      - 127.0.0.1:8473:8470
    volumes:
      - state-3:/var/lib/freshet

  feeder:
    build: *build
    entrypoint: [sh, -c]
    command: ["freshet generate --events 200000 --titles | freshet send - --brokers kafka:19092 --rate 200"]
    init: true
    healthcheck:
      disable: true
    depends_on: *after_kafka

volumes:
  kafka:
  state:
  state-1:
  state-2:
  state-3:
