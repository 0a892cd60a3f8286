#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/formats/rejection.h"

struct avro_obj_t;

namespace freshet {

// The schema with which Avro records were written. For one thread at a time.
class AvroSchema {
 public:
  // The last text is the schema; those before it define types that it names. Check `problem` afterwards.
  explicit AvroSchema(const std::vector<std::string>& texts);

  // Why the schema cannot be used; empty if it can.
  const std::string& problem() const { return problem_; }

  // Replaces `json` with the record. A union becomes its value, a date or a decimal its text, and bytes hex digits.
  Verdict to_json(std::string_view bytes, std::string& json) const;

  // Names of the fields that stand for logical types, which libavro drops. A decimal's goes on with its scale.
  static constexpr std::string_view kDateName = "freshet_date", kDecimalName = "freshet_decimal_";

 private:
  std::shared_ptr<avro_obj_t> all_;
  avro_obj_t* root_ = nullptr;
  std::string problem_;
};

}  // namespace freshet
