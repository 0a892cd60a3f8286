#include "connectors/formats/wire_format.h"

#include <fmt/format.h>

#include "connectors/formats/limits.h"
#include "connectors/formats/list_json.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

constexpr std::size_t kWireHeaderBytes = 5;

bool has_wire_header(std::string_view bytes) { return bytes.size() >= kWireHeaderBytes && bytes[0] == 0; }

}  // namespace

WireFormat::WireFormat(const RegistrySettings& settings, ZeroNumbers zeros) : zeros_(zeros) {
  if (!settings.url.empty()) registry_.emplace(settings);
}

Decoded WireFormat::unwrap(std::string_view bytes, std::string& storage, std::string_view& json) {
  std::uint32_t id = 0;
  for (const char byte : bytes.substr(1, 4)) id = id << 8 | static_cast<unsigned char>(byte);
  json = bytes.substr(kWireHeaderBytes);
  // A registry answers such an id as if it had no such route, which would pass for an outage.
  if (id > INT32_MAX) {
    return {Decoded::kRejected, {RejectCause::kSchema, "the record is binary, and its schema's id is negative"}};
  }
  if (!registry_) {
    if (json.starts_with("{\"") && json.ends_with('}')) return {};
    return {
        Decoded::kRejected,
        {RejectCause::kSchema,
         fmt::format("the record is binary, and seems to have schema {} of a registry; set input.registry.url", id)}};
  }
  const RegisteredSchema* schema = registry_->find(id);
  if (schema == nullptr) return {Decoded::kTryLater, {RejectCause::kSchema, registry_->outage()}};
  if (!schema->problem.empty()) return {Decoded::kRejected, {RejectCause::kSchema, schema->problem}};
  if (!schema->avro && !schema->protobuf) return {};
  Verdict verdict =
      schema->avro ? schema->avro->to_json(json, storage) : schema->protobuf->to_json(json, zeros_, storage);
  if (verdict) return {Decoded::kRejected, std::move(*verdict)};
  json = storage;
  return {};
}

Decoded WireFormat::value_to_json(std::string_view bytes, std::string_view& json) {
  if (bytes.size() > kMaxRecordBytes) return {Decoded::kRejected, record_too_large()};
  if (has_wire_header(bytes)) return unwrap(bytes, value_, json);
  json = without_byte_order_mark(bytes);
  return {};
}

Decoded WireFormat::key_to_json(std::string_view bytes, std::string_view& json) {
  if (bytes.size() > kMaxRecordBytes) return {Decoded::kRejected, record_too_large()};
  if (has_wire_header(bytes)) return unwrap(bytes, key_, json);
  if (!is_utf8(bytes))
    return {Decoded::kRejected, {RejectCause::kEncoding, fmt::format("the key '{}' is not UTF-8", excerpt(bytes))}};
  const bool is_json = bytes.starts_with("{\"") || (bytes.size() > 1 && bytes.starts_with('"') && bytes.ends_with('"'));
  json = is_json ? bytes : std::string_view(key_ = json_string(bytes));
  return {};
}

}  // namespace freshet
