#include "connectors/formats/schema_fetcher.h"

#include <fmt/format.h>

#include <boost/json.hpp>

#include "connectors/formats/rejection.h"

namespace freshet {
namespace {

constexpr std::chrono::seconds kRegistryTimeout{2};
constexpr std::size_t kMaxReferences = 100;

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

SchemaFetcher::SchemaFetcher(const RegistrySettings& settings)
    : client_(settings), public_url_(settings.public_url()) {}

FetchedSchema SchemaFetcher::fetch(std::uint32_t id) {
  Attempt attempt{std::chrono::steady_clock::now() + kRegistryTimeout};
  gather({"freshet_record.proto", fmt::format("/schemas/ids/{}", id)}, attempt);
  if (attempt.result.outage.empty()) downloaded_.clear();
  return std::move(attempt.result);
}

const SchemaFetcher::Document* SchemaFetcher::download(const std::string& path, Attempt& attempt) {
  if (const auto found = downloaded_.find(path); found != downloaded_.end()) return &found->second;
  const RegistryClient::Reply reply = client_.get(path, attempt.deadline);
  boost::json::error_code ignored;
  const boost::json::value answer = boost::json::parse(reply.body, ignored);
  // Only the registry's own codes for no such subject, version or schema are final: any proxy can say 404.
  const std::string code = registry_member(answer, "error_code");
  if (reply.status == 404 && (code == "40401" || code == "40402" || code == "40403")) {
    attempt.result.problem = fmt::format(
        "the registry has no {}; check that input.registry.url is the producer's registry", excerpt(path, 200));
    return nullptr;
  }
  Document document{registry_member(answer, "schemaType"), registry_member(answer, "schema")};
  if (reply.status != 200 || document.text.empty()) {
    attempt.result.outage = fmt::format("the schema registry at {} {}", public_url_, describe_outage(reply));
    return nullptr;
  }
  if (document.type.empty()) document.type = "AVRO";
  const boost::json::value* references = answer.get_object().if_contains("references");
  if (document.type != "JSON" && references != nullptr && references->is_array()) {
    for (const boost::json::value& reference : references->get_array()) {
      document.references.push_back(
          {registry_member(reference, "name"),
           fmt::format("/subjects/{}/versions/{}?deleted=true", client_.escape(registry_member(reference, "subject")),
                       client_.escape(registry_member(reference, "version")))});
    }
  }
  return &(downloaded_[path] = std::move(document));
}

// Of two references with one name the first counts, whatever their versions, as in the registry's own client.
bool SchemaFetcher::gather(const Reference& reference, Attempt& attempt) {
  if (!attempt.names.insert(reference.name).second || !attempt.paths.insert(reference.path).second) return true;
  if (attempt.paths.size() > kMaxReferences + 1) {
    attempt.result.problem = fmt::format("it refers to over {} other schemas", kMaxReferences);
    return false;
  }
  const Document* document = download(reference.path, attempt);
  if (document == nullptr) return false;
  for (const Reference& inner : document->references) {
    if (!gather(inner, attempt)) return false;
  }
  attempt.result.texts.push_back({reference.name, document->text});
  attempt.result.type = document->type;
  return true;
}

}  // namespace freshet
