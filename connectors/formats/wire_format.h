#pragma once

#include "connectors/formats/record_decoder.h"
#include "connectors/formats/schema_registry.h"

namespace freshet {

// Turns the value or the key of a Kafka record into JSON text, undoing the Confluent wire format if it has that: a zero
// byte, a schema's id in four bytes, and Avro, Protobuf or JSON. For one thread at a time.
class WireFormat {
 public:
  explicit WireFormat(const RegistrySettings& settings, ZeroNumbers zeros = ZeroNumbers::kAbsent);

  // `json` lasts as long as the bytes, and until the next call of the same method.
  Decoded value_to_json(std::string_view bytes, std::string_view& json);
  // A key that is plain text becomes a JSON string.
  Decoded key_to_json(std::string_view bytes, std::string_view& json);

 private:
  Decoded unwrap(std::string_view bytes, std::string& storage, std::string_view& json);

  const ZeroNumbers zeros_;
  std::optional<SchemaRegistry> registry_;
  std::string value_, key_;
};

}  // namespace freshet
