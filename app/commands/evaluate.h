#pragma once

#include <optional>

#include "app/cli/command.h"
#include "app/evaluation/floors.h"
#include "app/evaluation/report.h"

namespace freshet::evaluation {

// Runs an evaluation from parsed arguments to a report, for `freshet evaluate` and the Python package.
class EvaluationJob {
 public:
  // Checks the arguments and reads the log. `arguments` must outlive the job.
  explicit EvaluationJob(const Arguments& arguments);

  // Does the slow work. `progress` is called from several threads, but never concurrently. The report must not outlive
  // the job.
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
