#pragma once

#include <future>

#include "connectors/formats/avro_schema.h"
#include "connectors/formats/protobuf_schema.h"
#include "connectors/formats/schema_fetcher.h"

namespace freshet {

// Without a schema, and without a problem, records are JSON.
struct RegisteredSchema {
  std::optional<AvroSchema> avro;
  std::optional<ProtobufSchema> protobuf;
  std::string problem;  // Why its records are rejected.
};

// The schemas of a registry, each fetched on another thread when it is first needed. For one thread at a time.
class SchemaRegistry {
 public:
  explicit SchemaRegistry(const RegistrySettings& settings);

  // Null if the registry cannot say now, or has not answered yet. The result lasts until the next call.
  const RegisteredSchema* find(std::uint32_t id);
  // Why the last fetch failed; empty if it did not.
  const std::string& outage() const { return outage_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    RegisteredSchema schema;
    Clock::time_point expires = Clock::time_point::max();
  };

  const RegisteredSchema* cached(std::uint32_t id) const;
  void finish_fetch();

  const bool waits_;
  std::map<std::uint32_t, Entry> entries_;
  std::string outage_;
  Clock::time_point next_attempt_;
  SchemaFetcher fetcher_;
  std::uint32_t fetched_id_ = 0;
  std::future<FetchedSchema> fetch_;  // It uses the fetcher, so it ends first.
};

}  // namespace freshet
