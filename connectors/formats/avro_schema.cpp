#include "connectors/formats/avro_schema.h"

#include <avro.h>
#include <fmt/format.h>

#include <boost/json.hpp>

namespace freshet {
namespace {

// Those that decide how a record is encoded. libavro refuses some of the others, such as a default with a zero byte.
constexpr std::array<std::string_view, 8> kAvroLayoutKeys = {"type",  "name",   "namespace", "fields",
                                                             "items", "values", "symbols",   "size"};

// The name of the field that stands for the schema's logical type; empty if it has none that matters.
std::string logical_type_field(const boost::json::object& schema) {
  const auto says = [&schema](const char* key, const char* text) {
    return schema.contains(key) && schema.at(key) == text;
  };
  const bool is_field = schema.contains("name") && !says("type", "fixed");
  if (is_field) return "";
  const bool is_date = says("logicalType", "date") || says("connect.name", "io.debezium.time.Date");
  if (is_date && says("type", "int")) return std::string(AvroSchema::kDateName);
  if (!says("logicalType", "decimal") || !(says("type", "bytes") || says("type", "fixed"))) return "";
  const boost::json::value* scale = schema.if_contains("scale");
  return fmt::format("{}{}", AvroSchema::kDecimalName, scale != nullptr && scale->is_int64() ? scale->get_int64() : 0);
}

// A record of one field is encoded just as that field is, so the field's name can carry a logical type. The record
// takes over a fixed type's name, and so stands wherever that is referred to.
void simplify_for_libavro(boost::json::value& schema, std::size_t& names_made) {
  if (boost::json::array* parts = schema.if_array()) {
    for (boost::json::value& part : *parts) simplify_for_libavro(part, names_made);
  }
  if (!schema.is_object()) return;
  const std::string logical = logical_type_field(schema.get_object());
  boost::json::object kept;
  for (const std::string_view key : kAvroLayoutKeys) {
    boost::json::value* member = schema.get_object().if_contains(key);
    if (member == nullptr || member->is_null()) continue;
    simplify_for_libavro(*member, names_made);
    kept[key] = std::move(*member);
  }
  if (logical.empty()) {
    schema = std::move(kept);
    return;
  }
  boost::json::object record{{"type", "record"}, {"name", fmt::format("freshet_type{}", names_made++)}};
  if (kept.contains("name")) record["name"].swap(kept["name"]);
  if (kept.contains("namespace")) record["namespace"] = kept["namespace"];
  record["fields"] = boost::json::array(1, boost::json::object{{"name", logical}, {"type", std::move(kept)}});
  schema = std::move(record);
}

}  // namespace

AvroSchema::AvroSchema(const std::vector<std::string>& texts) {
  // libavro knows only the names that one text defines, so the schemas become the fields of one record.
  boost::json::array fields;
  std::size_t names_made = 0;
  for (const std::string& text : texts) {
    boost::json::error_code error;
    boost::json::value schema = boost::json::parse(text, error, {}, {.max_depth = 128});
    if (error) {
      problem_ = "it is not JSON";
      return;
    }
    simplify_for_libavro(schema, names_made);
    fields.push_back(
        boost::json::object{{"name", fmt::format("schema{}", fields.size())}, {"type", std::move(schema)}});
  }
  const std::string text =
      boost::json::serialize(boost::json::object{{"type", "record"}, {"name", "freshet_schemas"}, {"fields", fields}});
  avro_schema_t all = nullptr;
  if (avro_schema_from_json_length(text.data(), text.size(), &all) != 0) {
    problem_ = excerpt(avro_strerror(), 200);
    return;
  }
  all_.reset(all, avro_schema_decref);
  root_ = avro_schema_record_field_get_by_index(all, static_cast<int>(texts.size()) - 1);
}

}  // namespace freshet
