#include "connectors/formats/schema_registry.h"

#include <fmt/format.h>

#include <boost/json.hpp>

namespace freshet {
namespace {

constexpr std::chrono::seconds kRegistryTimeout{2}, kRegistryPause{1}, kRememberProblems{5};
constexpr std::size_t kMaxCachedSchemas = 1000, kMaxReferences = 100;

// The member as text; empty if there is none.
std::string registry_member(const boost::json::value& object, std::string_view key) {
  const boost::json::value* member = object.is_object() ? object.get_object().if_contains(key) : nullptr;
  if (member == nullptr || member->is_null()) return "";
  return member->is_string() ? std::string(member->get_string()) : boost::json::serialize(*member);
}

std::string describe_outage(const RegistryClient::Reply& reply) {
  if (reply.status == 0) return fmt::format("does not answer ({})", reply.body);
  if (reply.status == 401 || reply.status == 403) {
    return fmt::format(
        "refuses access (HTTP {}); check input.registry.user and input.registry.password, or input.registry.token",
        reply.status);
  }
  if (reply.status >= 500 || reply.status == 429) return fmt::format("is not serving (HTTP {})", reply.status);
  return fmt::format("does not answer as a registry would (HTTP {}); check input.registry.url", reply.status);
}

}  // namespace

SchemaRegistry::SchemaRegistry(const RegistrySettings& settings)
    : client_(settings), public_url_(settings.public_url()) {}

std::optional<SchemaRegistry::Document> SchemaRegistry::download(const std::string& path, Fetch& fetch) {
  if (const auto found = downloaded_.find(path); found != downloaded_.end()) return found->second;
  const RegistryClient::Reply reply = client_.get(path, fetch.deadline);
  boost::json::error_code ignored;
  const boost::json::value answer = boost::json::parse(reply.body, ignored);
  // Only the registry's own codes for no such subject, version or schema are final: any proxy can say 404.
  const std::string code = registry_member(answer, "error_code");
  if (reply.status == 404 && (code == "40401" || code == "40402" || code == "40403")) {
    fetch.problem = fmt::format("the registry has no {}; check that input.registry.url is the producer's registry",
                                excerpt(path, 200));
    return std::nullopt;
  }
  Document document{registry_member(answer, "schemaType"), registry_member(answer, "schema")};
  if (reply.status != 200 || document.text.empty()) {
    outage_ = fmt::format("the schema registry at {} {}", public_url_, describe_outage(reply));
    return std::nullopt;
  }
  if (document.type.empty()) document.type = "AVRO";
  const boost::json::value* references = answer.get_object().if_contains("references");
  if (document.type == "AVRO" && references != nullptr && references->is_array()) {
    for (const boost::json::value& reference : references->get_array()) {
      document.reference_paths.push_back(fmt::format("/subjects/{}/versions/{}?deleted=true",
                                                     client_.escape(registry_member(reference, "subject")),
                                                     client_.escape(registry_member(reference, "version"))));
    }
  }
  return downloaded_[path] = std::move(document);
}

bool SchemaRegistry::gather(const std::string& path, Fetch& fetch) {
  if (!fetch.paths.insert(path).second) return true;
  if (fetch.paths.size() > kMaxReferences + 1) {
    fetch.problem = fmt::format("it refers to over {} other schemas", kMaxReferences);
    return false;
  }
  const std::optional<Document> document = download(path, fetch);
  if (!document) return false;
  for (const std::string& reference : document->reference_paths) {
    if (!gather(reference, fetch)) return false;
  }
  fetch.texts.push_back(document->text);
  fetch.type = document->type;
  return true;
}

const RegisteredSchema* SchemaRegistry::find(std::uint32_t id) {
  const Clock::time_point now = Clock::now();
  if (const auto found = entries_.find(id); found != entries_.end() && now < found->second.expires)
    return &found->second.schema;
  if (now < next_attempt_) return nullptr;

  Fetch fetch{now + kRegistryTimeout};
  Entry entry;
  if (!gather(fmt::format("/schemas/ids/{}", id), fetch)) {
    if (fetch.problem.empty()) {
      next_attempt_ = Clock::now() + kRegistryPause;
      return nullptr;
    }
    entry.expires = now + kRememberProblems;
  } else if (fetch.type == "AVRO") {
    fetch.problem = entry.schema.avro.emplace(fetch.texts).problem();
  } else if (fetch.type != "JSON") {
    fetch.problem = fmt::format("it is {}, and only Avro and JSON are read", excerpt(fetch.type));
  }
  if (!fetch.problem.empty()) entry.schema.problem = fmt::format("schema {} cannot be used: {}", id, fetch.problem);
  downloaded_.clear();
  // Junk that happens to start with a zero byte must not push out the schemas in use.
  if (entries_.size() >= kMaxCachedSchemas)
    std::erase_if(entries_, [](const auto& each) { return !each.second.schema.problem.empty(); });
  if (entries_.size() >= kMaxCachedSchemas) entries_.clear();
  return &(entries_[id] = std::move(entry)).schema;
}

}  // namespace freshet
