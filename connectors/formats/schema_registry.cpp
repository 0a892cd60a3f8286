#include "connectors/formats/schema_registry.h"

#include <fmt/format.h>

namespace freshet {
namespace {

constexpr std::chrono::seconds kRegistryPause{1}, kRememberProblems{5};
constexpr std::size_t kMaxCachedSchemas = 1000;

RegisteredSchema parse_fetched_schema(const FetchedSchema& fetched) {
  RegisteredSchema schema{.problem = fetched.problem};
  if (!schema.problem.empty() || fetched.type == "JSON") return schema;
  std::vector<std::string> texts;
  std::vector<ProtobufFile> files;
  for (const auto& [name, text] : fetched.texts) {
    texts.push_back(text);
    files.push_back({name, text});
  }
  schema.problem = fetched.type == "AVRO" ? schema.avro.emplace(texts).problem()
                   : fetched.type == "PROTOBUF"
                       ? schema.protobuf.emplace(files).problem()
                       : fmt::format("it is {}, and only Avro, Protobuf and JSON are read", excerpt(fetched.type));
  return schema;
}

}  // namespace

SchemaRegistry::SchemaRegistry(const RegistrySettings& settings) : waits_(settings.waits), fetcher_(settings) {}

const RegisteredSchema* SchemaRegistry::cached(std::uint32_t id) const {
  const auto found = entries_.find(id);
  return found != entries_.end() && Clock::now() < found->second.expires ? &found->second.schema : nullptr;
}

const RegisteredSchema* SchemaRegistry::find(std::uint32_t id) {
  if (fetch_.valid() && fetch_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) finish_fetch();
  if (const RegisteredSchema* schema = cached(id)) return schema;
  if (fetch_.valid() || Clock::now() < next_attempt_) return nullptr;
  fetched_id_ = id;
  fetch_ = std::async(std::launch::async, [this, id] { return fetcher_.fetch(id); });
  if (waits_) finish_fetch();
  return cached(id);
}

void SchemaRegistry::finish_fetch() {
  const FetchedSchema fetched = fetch_.get();
  outage_ = fetched.outage;
  if (!outage_.empty()) {
    next_attempt_ = Clock::now() + kRegistryPause;
    return;
  }
  Entry entry{parse_fetched_schema(fetched)};
  if (!fetched.problem.empty()) entry.expires = Clock::now() + kRememberProblems;
  if (!entry.schema.problem.empty())
    entry.schema.problem = fmt::format("schema {} cannot be used: {}", fetched_id_, entry.schema.problem);
  // Junk that happens to start with a zero byte must not push out the schemas in use.
  if (entries_.size() >= kMaxCachedSchemas)
    std::erase_if(entries_, [](const auto& each) { return !each.second.schema.problem.empty(); });
  if (entries_.size() >= kMaxCachedSchemas) entries_.clear();
  entries_[fetched_id_] = std::move(entry);
}

}  // namespace freshet
