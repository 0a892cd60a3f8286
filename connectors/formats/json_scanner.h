#pragma once

#include <memory>
#include <vector>

#include "connectors/formats/event_builder.h"

namespace freshet {

// A value at a path that the settings, or the common names, ask for.
struct JsonHit {
  // A Field; or kTagElement; or kFirstCondition plus the index of a condition of the filter.
  std::uint8_t slot = 0;
  std::uint8_t rank = 0;
  // The innermost `[*]` element, or element of a top-level array, that holds it; 0 for none.
  std::uint32_t scope = 0;
  RawValue value;

  static constexpr std::uint8_t kTagElement = kFieldCount, kFirstCondition = kFieldCount + 1;
};

// Picks the wanted values out of a JSON record, in one pass. For one thread at a time.
class JsonScanner {
 public:
  JsonScanner(const InputSettings& settings, Content content);
  ~JsonScanner();

  // Whether a path starts with $key.
  bool wants_key() const;

  // `key_json` is the record's key as a JSON value, or empty. The results last until the next call.
  Verdict scan(std::string_view json, std::string_view key_json);
  // In the order of the text. Those of the key come first.
  const std::vector<JsonHit>& hits() const;
  // The scopes of the events of a top-level array; else just 0.
  const std::vector<std::uint32_t>& roots() const;
  bool encloses(std::uint32_t outer_scope, std::uint32_t inner_scope) const;

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

}  // namespace freshet
