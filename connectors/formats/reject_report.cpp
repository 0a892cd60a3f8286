#include "connectors/formats/reject_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "connectors/common/host.h"
#include "connectors/common/log.h"
#include "connectors/common/plural.h"

namespace freshet {
namespace {

constexpr std::uint64_t kReportsPerCause = 20;
constexpr std::size_t kTypesToName = 20;

}  // namespace

void RejectReport::add(const std::string& file, std::uint64_t line, const Rejection& rejection) {
  if (Host* host = Host::current()) host->reject(file, line, rejection);
  add(fmt::format("{}, line {}", file, line), rejection);
}

void RejectReport::add(const std::string& place, const Rejection& rejection) {
  ++total_;
  const std::uint64_t count = ++by_cause_[static_cast<std::size_t>(rejection.cause)];
  // Each unknown type needs a setting of its own, so a common one must not hide a rare one.
  const bool new_type =
      !rejection.type.empty() && by_type_.size() < kTypesToName && by_type_.emplace(rejection.type, 0).second;
  if (const auto found = by_type_.find(rejection.type); found != by_type_.end()) ++found->second;
  if (Host::current() != nullptr) return;  // It has been told of each.
  if (count <= kReportsPerCause || new_type) log_warning(fmt::format("{}: {}", place, rejection.message));
  if (count == kReportsPerCause + 1) {
    log_warning(fmt::format("further {}s rejected as {} are only counted", noun_, name_of(rejection.cause)));
  }
}

std::string RejectReport::summary() const {
  std::vector<std::pair<std::uint64_t, std::string>> causes;
  std::vector<std::string> types, parts;
  for (const auto& [type, count] : by_type_) types.push_back(fmt::format("{} {}", count, type));
  for (std::size_t at = 0; at < by_cause_.size(); ++at) {
    if (by_cause_[at] == 0) continue;
    causes.emplace_back(by_cause_[at], kRejectCauseNames[at]);
    if (static_cast<RejectCause>(at) == RejectCause::kUnknownType)
      causes.back().second += fmt::format(" ({})", fmt::join(types, ", "));
  }
  std::ranges::sort(causes, std::greater());
  for (const auto& [count, name] : causes) parts.push_back(fmt::format("{} {}", count, name));
  return total_ == 0 ? "" : fmt::format("{} {} rejected: {}", total_, plural(total_, noun_), fmt::join(parts, ", "));
}

}  // namespace freshet
