#pragma once

#include <vector>

#include "connectors/formats/fields.h"
#include "connectors/formats/rejection.h"

namespace freshet {

// A field as the input spells it.
struct RawValue {
  enum Kind : std::uint8_t {
    kAbsent,
    kText,    // Quoted, so meant exactly.
    kCell,    // An unquoted cell of a delimited file.
    kNumber,  // Or whatever else stands unquoted in JSON.
    kBoolean,
    kList,
    kObject,
    kConflict,  // Two keys or columns give the field, and differ.
  };

  Kind kind = kAbsent;
  std::string_view text;  // Of a list or an object, its JSON.

  bool given() const { return kind != kAbsent; }
};

// A column of a row, a key of an object, or an element of an array.
struct RawMember {
  std::string name;
  RawValue::Kind kind = RawValue::kAbsent;
  std::string text;
  std::optional<Field> field;  // That it was read as.
};

// A value of the context, or an object of them.
struct RawContext {
  std::string_view name;
  RawValue value;
};

struct RawEvent {
  std::array<RawValue, kFieldCount> fields;
  // If the tags field is given: single tags, and texts that are yet to be split into tags.
  std::vector<RawValue> tags, tag_texts;
  // The ids of input.missing that stood in place of a user and of an item.
  std::array<RawValue, 2> placeholders;
  // In a delimited file: the columns of the user and of the item, if it has them.
  std::array<std::string, 2> id_columns;
  // Where an array gives several. Else the field holds the only one.
  std::vector<RawValue> discounts;
  // In the order of input.context.
  std::vector<RawContext> context;
  // Among the elements of an array of items, from 1; else 0. A position outside that array is its first element's.
  std::uint32_t place_in_array = 0;
  bool shares_position = false;
  // The value stands outside the array whose element this is.
  bool shares_value = false;
  // An element without an item, which is no event unless it refunds money.
  bool only_if_refund = false;
  // By input.cancelled and input.erasure.
  bool cancelled = false, erases = false;
  // Of a change stream.
  bool deleted = false;
  RawValue changed_at;
  RawValue row_id;       // Its column `id`.
  std::string_view key;  // Of its record, as JSON.
  // Of a catalogue: the whole row.
  std::vector<RawMember> members;

  void clear();
};

// For a field that holds a list, an object or a conflict where one value belongs.
Rejection misshapen_field(RejectCause cause, Field field, RawValue::Kind kind, Content content = Content::kEvents);
Rejection not_utf8(Field field, std::string_view text);

}  // namespace freshet
