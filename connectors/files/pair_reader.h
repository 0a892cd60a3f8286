#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/formats/input_settings.h"
#include "engine/answers/queries.h"

namespace freshet {

// Reads `user,item` rows from any file that LogSource reads, with the same errors. Other columns are ignored. For one
// thread at a time.
class PairReader {
 public:
  explicit PairReader(const std::string& path, const InputSettings& settings = {});
  ~PairReader();

  // Refills `pairs` with at most `max_pairs`; false, with none, at the end. Bad rows are reported and skipped.
  bool read(std::vector<UserItem>& pairs, std::size_t max_pairs);
  std::uint64_t rejected() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace freshet
