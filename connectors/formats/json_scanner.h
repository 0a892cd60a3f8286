#pragma once

#include <memory>
#include <vector>

#include "connectors/formats/raw_event.h"

namespace freshet {

// A path whose values are wanted. The slot says what for; of those for one slot, the lowest rank is tried first.
struct WantedPath {
  std::string path;
  std::uint8_t slot = 0;
  std::uint8_t rank = 0;
};

// A value at a wanted path, or under a common name.
struct JsonHit {
  // A Field; or one of the slots below; or kFirstCondition plus the index of a condition.
  std::uint8_t slot = 0;
  std::uint8_t rank = 0;
  // The innermost `[*]` element, or element of a top-level array, that holds it; 0 for none.
  std::uint32_t scope = 0;
  RawValue value;

  static constexpr std::uint8_t kTagElement = kFieldCount, kChangedAt = kFieldCount + 1, kRowId = kFieldCount + 2;
  // Gives no hit. The array or the object under this top-level key holds the records.
  static constexpr std::uint8_t kWrapper = kFieldCount + 3;
  static constexpr std::uint8_t kFirstCondition = kFieldCount + 4;
  // Added to the rank of what is found in the envelope, and not in the row.
  static constexpr std::uint8_t kEnvelopeRank = 64;
};

// Picks the wanted values out of a JSON record, in one pass. A path goes on into JSON that a string holds. For one
// thread at a time.
class JsonScanner {
 public:
  // The fields of `by_common_name` are also looked for among the top-level keys.
  explicit JsonScanner(const std::vector<WantedPath>& paths, Content content = Content::kEvents,
                       std::array<bool, kFieldCount> by_common_name = {});
  ~JsonScanner();

  // Whether a path starts with $key.
  bool wants_key() const;

  // `key_json` is the record's key as a JSON value, and `envelope` the object from which `json` was taken; each may be
  // empty. The results last until the next call.
  Verdict scan(std::string_view json, std::string_view key_json = {}, std::string_view envelope = {});
  // By scope, and within one in the order of the text.
  const std::vector<JsonHit>& hits() const;
  // Those in this scope, in the ones around it and in the ones inside it. They last until the next call.
  const std::vector<JsonHit>& hits_around(std::uint32_t scope);
  // The scopes of the events of a top-level array or a wrapper; else just 0.
  const std::vector<std::uint32_t>& roots() const;
  std::uint32_t scope_around(std::uint32_t scope) const;
  bool encloses(std::uint32_t outer_scope, std::uint32_t inner_scope) const;

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

}  // namespace freshet
