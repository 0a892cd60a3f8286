#pragma once

#include <string>
#include <vector>

#include "connectors/arrow/c_interface.h"
#include "connectors/formats/raw_event.h"

namespace freshet {

// Spells the values of one Arrow type as a file would, so that they pass through the same checks as a file's.
class ArrowColumn {
 public:
  enum class Times { kRfc3339, kQuickestToRead };

  explicit ArrowColumn(const ArrowSchema& schema);

  const std::string& name() const { return name_; }
  bool holds_times() const { return type_ == Type::kTimestamp || type_ == Type::kDate; }

  // Null and NaN are absent, and lists, structs and maps are JSON. The text points into the array or into `room`.
  RawValue value(const ArrowArray& array, std::int64_t row, Times times, std::string& room) const;
  void append_json(const ArrowArray& array, std::int64_t row, std::string& json) const;

 private:
  enum class Type {
    kNull,
    kBoolean,
    kSigned,
    kUnsigned,
    kFloat,
    kDecimal,
    kText,
    kTextView,
    kFixedBytes,
    kUuid,
    kDate,
    kTimeOfDay,
    kTimestamp,
    kDuration,
    kList,
    kListView,
    kFixedList,
    kStruct,
    kMap,
    kDictionary,
    kRuns,
    kUnreadable,
  };

  void read_format(std::string_view format, const char* metadata);
  // `at` includes the array's offset.
  std::int64_t integer(const ArrowArray& array, int buffer, std::int64_t at) const;
  std::int64_t run_of(const ArrowArray& array, std::int64_t at) const;
  RawValue nested(const ArrowArray& array, std::int64_t at, std::string& room) const;

  std::string name_;
  Type type_ = Type::kUnreadable;
  bool is_unsigned_ = false;
  // The bytes of a value, an offset or an index; or the length of a list of fixed size.
  std::int64_t width_ = 0;
  // A decimal's places, or those of a second that a time has.
  int places_ = 0;
  // A dictionary has its values' type here.
  std::vector<ArrowColumn> children_;
};

}  // namespace freshet
