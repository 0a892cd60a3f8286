#pragma once

#include <map>

#include "connectors/formats/rejection.h"

namespace freshet {

// Counts rejected rows, and tells stderr about the first of each cause. For one thread at a time.
class RejectReport {
 public:
  void add(const std::string& file, std::uint64_t line, const Rejection& rejection);

  std::uint64_t total() const { return total_; }
  // Empty if no row was rejected.
  std::string summary() const;

 private:
  std::uint64_t total_ = 0;
  std::array<std::uint64_t, kRejectCauseNames.size()> by_cause_{};
  std::map<std::string, std::uint64_t> by_type_;
};

}  // namespace freshet
