#pragma once

#include <optional>

#include "app/cli/command.h"
#include "app/evaluation/floors.h"
#include "app/evaluation/report.h"

namespace freshet::evaluation {

// What `freshet evaluate` and the Python package do between the arguments and the report.
class EvaluationJob {
 public:
  // Checks the arguments and reads the log. They must outlive it.
  explicit EvaluationJob(const Arguments& arguments);

  // The long part. It reports progress from several threads, one at a time. The report refers to the job.
  Report compare(const ReportProgress& progress) const;

  const std::vector<Floor>& floors() const { return floors_; }
  std::uint64_t rejected() const { return rejected_; }

 private:
  const Arguments& arguments_;
  std::vector<Alternatives> compared_;
  SettingValues base_;
  Settings settings_;
  std::vector<Floor> floors_;
  bool surveys_ = false;
  RunMemory memory_;
  std::uint64_t rejected_ = 0;
  std::optional<Evaluation> evaluation_;
};

}  // namespace freshet::evaluation
