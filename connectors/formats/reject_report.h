#pragma once

#include <map>

#include "connectors/formats/rejection.h"

namespace freshet {

// Counts rejected rows or records, and tells stderr about the first of each cause. For one thread at a time.
class RejectReport {
 public:
  explicit RejectReport(std::string noun) : noun_(std::move(noun)) {}

  void add(const std::string& file, std::uint64_t line, const Rejection& rejection);
  void add(const std::string& place, const Rejection& rejection);

  std::uint64_t total() const { return total_; }
  // Empty if none was rejected.
  std::string summary() const;

 private:
  std::string noun_;
  std::uint64_t total_ = 0;
  std::array<std::uint64_t, kRejectCauseNames.size()> by_cause_{};
  std::map<std::string, std::uint64_t> by_type_;
};

}  // namespace freshet
