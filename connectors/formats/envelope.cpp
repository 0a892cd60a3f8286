#include "connectors/formats/envelope.h"

#include <climits>

namespace freshet {
namespace {

constexpr std::uint8_t kRowSlot = kAttributesField;

std::vector<WantedPath> paths_of_envelope(const InputSettings& settings) {
  std::vector<WantedPath> wanted;
  want_paths(settings.row, kRowSlot, wanted);
  want_paths(settings.changed_at, kTimeField, wanted);
  want_conditions(settings.deleted, wanted);
  return wanted;
}

}  // namespace

void want_paths(const std::vector<std::string>& paths, std::uint8_t slot, std::vector<WantedPath>& wanted) {
  for (std::size_t rank = 0; rank < paths.size(); ++rank) {
    if (paths[rank] != InputSettings::kNoSource) wanted.push_back({paths[rank], slot, static_cast<std::uint8_t>(rank)});
  }
}

void want_conditions(const std::vector<FilterCondition>& conditions, std::vector<WantedPath>& wanted) {
  std::uint8_t slot = JsonHit::kFirstCondition;
  for (const FilterCondition& condition : conditions) want_paths({condition.path}, slot++, wanted);
}

Envelope::Envelope(const InputSettings& settings) : deleted_(settings.deleted), scanner_(paths_of_envelope(settings)) {}

Verdict Envelope::open(std::string_view json, Change& change) {
  change = {};
  if (Verdict verdict = scanner_.scan(json)) return verdict;
  if (scanner_.roots().size() > 1)
    return Rejection{RejectCause::kMalformed, "the record is an array, but one of a change stream holds one row"};
  int row_rank = INT_MAX, time_rank = INT_MAX;
  std::vector<std::string_view> tested(deleted_.size());
  for (const JsonHit& hit : scanner_.hits()) {
    // MongoDB's connector puts the row in a string.
    if (hit.slot == kRowSlot && hit.rank < row_rank && hit.value.text.starts_with('{')) {
      change.row = hit.value.text;
      row_rank = hit.rank;
    } else if (hit.slot == kTimeField && hit.rank < time_rank) {
      change.time = hit.value;
      time_rank = hit.rank;
    } else if (hit.slot >= JsonHit::kFirstCondition) {
      tested[hit.slot - JsonHit::kFirstCondition] = hit.value.text;
    }
  }
  for (std::size_t at = 0; at < deleted_.size(); ++at)
    change.deleted = change.deleted || deleted_[at].matches(tested[at]) != deleted_[at].negated();
  return std::nullopt;
}

}  // namespace freshet
