#pragma once

#include <map>
#include <set>

#include "connectors/formats/avro_schema.h"
#include "connectors/formats/registry_client.h"

namespace freshet {

struct RegisteredSchema {
  std::optional<AvroSchema> avro;  // Without it, and without a problem, records are JSON.
  std::string problem;             // Why its records are rejected.
};

// The schemas of a Confluent-compatible registry, each fetched when it is first needed. For one thread at a time.
class SchemaRegistry {
 public:
  explicit SchemaRegistry(const RegistrySettings& settings);

  // Null if the registry cannot say now; `outage` then tells why. The result lasts until the next call.
  const RegisteredSchema* find(std::uint32_t id);
  const std::string& outage() const { return outage_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    RegisteredSchema schema;
    Clock::time_point expires = Clock::time_point::max();
  };
  struct Document {
    std::string type;
    std::string text;
    std::vector<std::string> reference_paths;
  };
  // One schema with those that it refers to, theirs first.
  struct Fetch {
    Clock::time_point deadline;
    std::set<std::string> paths;
    std::vector<std::string> texts;
    std::string type;
    std::string problem;
  };

  // These give nothing, or false, on an outage or a problem.
  std::optional<Document> download(const std::string& path, Fetch& fetch);
  bool gather(const std::string& path, Fetch& fetch);

  RegistryClient client_;
  std::string public_url_;
  std::map<std::uint32_t, Entry> entries_;
  // Of a fetch that was cut short, so that the next gets further.
  std::map<std::string, Document> downloaded_;
  std::string outage_;
  Clock::time_point next_attempt_;
};

}  // namespace freshet
