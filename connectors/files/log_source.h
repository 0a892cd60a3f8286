#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/common/source.h"
#include "connectors/formats/input_settings.h"
#include "connectors/formats/rejection.h"
#include "engine/events/event_types.h"

namespace freshet {

// Reads log files in turn; `-` is stdin. Bad rows are reported on stderr and count as records; headers and empty rows
// do not. A file that cannot be read to its end is a FatalError, and one whose layout is unclear a UsageError. For one
// thread at a time.
class LogSource : public Source {
 public:
  // Checks every path, and the layout of every regular file. Keeps copies of the settings and the types.
  LogSource(std::vector<std::string> paths, const InputSettings& settings, const EventTypes& types, Time now);
  ~LogSource() override;

  void read(Batch& batch, std::size_t max_records) override;

  std::uint64_t rejected() const;
  // Such as "3 rows rejected: 2 bad_rating, 1 unknown_type (1 impression)". Empty if none was.
  std::string summary() const;
  // As the files are stored, so compressed. The total is 0 if one of them is a pipe.
  std::uint64_t bytes_read() const;
  std::uint64_t bytes_total() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace freshet
