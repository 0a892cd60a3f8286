#include "connectors/formats/avro_schema.h"

#include <avro.h>
#include <fmt/format.h>

#include <boost/json.hpp>

namespace freshet {
namespace {

// A record of one field is encoded just as that field is, so its name can carry the logical type.
void wrap_logical_types(boost::json::value& schema, std::size_t& wrapped) {
  if (boost::json::array* parts = schema.if_array()) {
    for (boost::json::value& part : *parts) wrap_logical_types(part, wrapped);
  }
  boost::json::object* object = schema.if_object();
  if (object == nullptr) return;
  for (const char* key : {"type", "fields", "items", "values"}) {
    if (boost::json::value* inner = object->if_contains(key)) wrap_logical_types(*inner, wrapped);
  }
  const auto says = [object](const char* key, const char* text) {
    return object->contains(key) && object->at(key) == text;
  };
  const bool is_field = object->contains("name") && !says("type", "fixed");
  std::string name;
  if (says("logicalType", "date") && says("type", "int")) name = AvroSchema::kDateName;
  if (says("logicalType", "decimal") && (says("type", "bytes") || says("type", "fixed"))) {
    const boost::json::value scale = (*object)["scale"];
    name = fmt::format("{}{}_", AvroSchema::kDecimalName, scale.is_int64() ? scale.get_int64() : 0);
  }
  if (name.empty() || is_field) return;
  const boost::json::object field{{"name", "value"}, {"type", *object}};
  schema = boost::json::object{
      {"type", "record"}, {"name", name + std::to_string(wrapped++)}, {"fields", boost::json::array(1, field)}};
}

}  // namespace

AvroSchema::AvroSchema(const std::vector<std::string>& texts) {
  // libavro knows only the names that one text defines, so the schemas become the fields of one record.
  boost::json::array fields;
  std::size_t wrapped = 0;
  for (const std::string& text : texts) {
    boost::json::error_code error;
    boost::json::value schema = boost::json::parse(text, error, {}, {.max_depth = 128});
    if (error) {
      problem_ = "it is not JSON";
      return;
    }
    wrap_logical_types(schema, wrapped);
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
