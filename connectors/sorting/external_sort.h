#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "state/spill_file.h"

namespace freshet {

// A stable merge sort of byte strings by a key, in bounded memory. What fits never touches the disk, and what is
// already in order is only copied. One thread at a time may use it.
class ExternalSort {
 public:
  // Beyond `memory_bytes`, it holds a buffer for writing and the longest value. `folder` is as for SpillFile.
  ExternalSort(std::size_t memory_bytes, std::filesystem::path folder);
  ~ExternalSort();

  // Only before the first `next`.
  void add(std::int64_t key, std::string_view value);
  // The next value in order, valid until the next call; nothing at the end.
  std::optional<std::string_view> next();

 private:
  struct Entry {
    std::int64_t key;
    std::uint32_t offset, size;  // In `values_`.
  };
  // A stretch of the file that is in order.
  struct Run {
    std::uint64_t from, to;
  };
  class Merge;

  void sort_entries();
  void spill();
  void finish();
  void merge_in_groups(std::size_t width);

  const std::size_t memory_bytes_;
  const std::filesystem::path folder_;
  std::vector<Entry> entries_;
  std::string values_;
  std::unique_ptr<SpillFile> file_;
  std::vector<Run> runs_;
  std::int64_t last_spilled_key_ = 0;
  bool finished_ = false;
  std::size_t next_entry_ = 0;
  std::unique_ptr<Merge> merge_;
};

}  // namespace freshet
