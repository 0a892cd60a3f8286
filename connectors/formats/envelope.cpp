#include "connectors/formats/envelope.h"

#include <boost/json.hpp>
#include <climits>

namespace freshet {
namespace {

constexpr std::uint8_t kRowSlot = kAttributesField, kFormerRowSlot = kTitleField;

std::vector<WantedPath> paths_of_envelope(const InputSettings& settings) {
  std::vector<WantedPath> wanted;
  want_paths(settings.row, kRowSlot, wanted);
  want_paths(settings.former_row, kFormerRowSlot, wanted);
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

std::string Change::row_before() const {
  boost::system::error_code error;
  boost::json::value whole = boost::json::parse(row, error);
  const boost::json::value former = boost::json::parse(former_row, error);
  if (!whole.is_object() || !former.is_object()) return std::string(row);
  for (const auto& [column, value] : former.get_object()) {
    // PostgreSQL gives null for the columns that it does not track.
    if (!value.is_null()) whole.get_object()[column] = value;
  }
  return boost::json::serialize(whole);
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
    } else if (hit.slot == kFormerRowSlot && hit.value.text.starts_with('{')) {
      change.former_row = hit.value.text;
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
