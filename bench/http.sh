#!/usr/bin/env bash
# Usage: bench/http.sh [SECONDS [HISTORY]]. The latency of recommendation requests at 2,000 a second, while 1,000 events
# a second come in through a Kafka of its own, on a state of HISTORY generated events. All of it stays on loopback.
# FRESHET names a binary to use in place of a new build. For another Kafka, use `bench/run http` with BENCH_BROKERS,
# which passes its own topics in the FRESHET_KAFKA_* variables and deletes them afterwards.
set -euo pipefail
if [[ -n ${BENCH_BROKERS:-} && -z ${FRESHET_KAFKA_INPUT:-} ]]; then
  echo "With BENCH_BROKERS, use 'bench/run http', which keeps to topics of its own." >&2
  exit 2
fi
[[ ${FRESHET:-} != */* ]] || FRESHET=$(realpath "$FRESHET")
cd "$(dirname "$0")/.."

seconds=${1:-30}
history=${2:-1000000}
requests_per_second=2000
events_per_second=1000
freshet=${FRESHET:-build/release/freshet}

scripts/install-packages wrk curl
[[ -n ${FRESHET:-} ]] || scripts/build
work=$(mktemp -d)
export KAFKA_DIR=$work/kafka KAFKA_PORT=${KAFKA_PORT:-19192}
clean_up() {
  jobs -p | xargs -r kill 2>/dev/null || true
  wait
  scripts/kafka kill
  rm -rf "$work"
}
trap clean_up EXIT

# One log: its start is the state's history, and the rest is the live stream.
"$freshet" generate --events $((history + (seconds + 30) * events_per_second)) --csv >"$work/all.csv"
head -n $((history + 1)) "$work/all.csv" >"$work/history.csv"
sed -n "1p;$((history + 2))p" "$work/all.csv" >"$work/first.csv"
sed "2,$((history + 2))d" "$work/all.csv" >"$work/live.csv"
sed 1d "$work/history.csv" | cut -d, -f1 | sort -u >"$work/users"
"$freshet" replay "$work/history.csv" --state "$work/state"

brokers=${BENCH_BROKERS:-$(scripts/kafka start)}
"$freshet" send "$work/first.csv" --brokers "$brokers" # Creates the topic.
"$freshet" run --brokers "$brokers" --state "$work/state" --set http.listen=127.0.0.1:0 2>"$work/log" &
service=$!

await() {
  until "$@"; do
    kill -0 "$service" 2>/dev/null || { cat "$work/log" >&2 && exit 1; }
    sleep 0.5
  done
}
metric() { curl -fsS --noproxy '*' "$url/metrics" | awk -v name="$1" '$1 == name { print $2 }'; }
backfill_is_published() { (($(metric freshet_ready) == 1 && $(metric freshet_waiting_lists) == 0)); }
stream_flows() { (($(metric freshet_records_total) > 2 * events_per_second)); }

await grep -qs 'HTTP at' "$work/log"
url=$(grep -o 'http://127.0.0.1:[0-9]*' "$work/log")
await backfill_is_published
"$freshet" send "$work/live.csv" --brokers "$brokers" --rate $events_per_second &
await stream_flows

before=$(metric freshet_records_total)
wrk --threads 1 --connections 64 --duration "${seconds}s" --timeout 10s --script bench/http.lua "$url" \
  -- "$work/users" $requests_per_second | grep '^requests'
echo "events    $((($(metric freshet_records_total) - before) / seconds))/s, with a lag of $(metric freshet_lag_records) at the end"
