#pragma once

#include "connectors/common/source.h"
#include "connectors/sorting/external_sort.h"

namespace freshet {

// A finite source in time order, so that the engine learns from an export what it would have learned live. Records
// stay whole, and sort by their newest event; those of one time keep their order. One that gives no time, or no event,
// sorts at the newest time so far. For one thread at a time.
class SortedLog final : public Source {
 public:
  // Sees each record in the source's own order, and returns whether to take more after it.
  using Watch = std::function<bool(const Batch& record)>;

  // Reads the source to its end. What exceeds the memory goes to a SpillFile in `folder`.
  SortedLog(Source& source, std::size_t memory_bytes, std::filesystem::path folder, const Watch& watch);

  void read(Batch& batch, std::size_t max_records) override;

 private:
  ExternalSort sort_;
  std::uint64_t unread_interactions_ = 0;
};

}  // namespace freshet
