#pragma once

#include <map>
#include <set>

#include "connectors/formats/registry_client.h"

namespace freshet {

struct FetchedSchema {
  struct Text {
    std::string name;  // By which it is referred to.
    std::string text;
  };

  std::string type;         // AVRO, JSON or PROTOBUF, as the registry says.
  std::vector<Text> texts;  // The schema last, and each after those that it refers to.
  std::string problem;      // The registry has ruled it out.
  std::string outage;       // The registry cannot say now.
};

// Gets schemas from a Confluent-compatible registry, with those that they refer to. For one thread at a time.
class SchemaFetcher {
 public:
  explicit SchemaFetcher(const RegistrySettings& settings);

  // Takes at most two seconds. After an outage, it carries on from the documents that it has.
  FetchedSchema fetch(std::uint32_t id);

 private:
  struct Reference {
    std::string name, path;
  };
  struct Document {
    std::string type, text;
    std::vector<Reference> references;
  };
  struct Attempt {
    std::chrono::steady_clock::time_point deadline;
    std::set<std::string> names, paths;
    FetchedSchema result;
  };

  // These give null, or false, on an outage or a problem.
  const Document* download(const std::string& path, Attempt& attempt);
  bool gather(const Reference& reference, Attempt& attempt);

  RegistryClient client_;
  std::string public_url_;
  std::map<std::string, Document> downloaded_;
};

}  // namespace freshet
