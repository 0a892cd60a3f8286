#include "connectors/sorting/external_sort.h"

#include <algorithm>
#include <queue>
#include <span>

#include "engine/store/bytes.h"

namespace freshet {
namespace {

// What is read of a run at once. With less, a merge would wait for seeks; more gains nothing.
constexpr std::size_t kLeastRunBuffer = 64 * 1024, kMostRunBuffer = kMiB;

// Precedes each value in the file.
struct SpillHeader {
  std::int64_t key;
  std::uint64_t size;
};

void append_to_run(SpillFile& file, std::int64_t key, std::string_view value) {
  const SpillHeader header{key, value.size()};
  file.append({reinterpret_cast<const char*>(&header), sizeof header});
  file.append(value);
}

}  // namespace

// Of equal keys, the earlier run's comes first.
class ExternalSort::Merge {
 public:
  Merge(SpillFile& file, std::span<const Run> runs, std::size_t memory_bytes)
      : file_(file), buffer_bytes_(std::min(memory_bytes / runs.size(), kMostRunBuffer)) {
    for (const Run& run : runs) {
      cursors_.push_back({run});
      advance(cursors_.size() - 1);
    }
  }

  std::optional<std::string_view> next() {
    if (turns_.empty()) return std::nullopt;
    const std::size_t run = turns_.top().second;
    key_ = turns_.top().first;
    turns_.pop();
    take(cursors_[run], cursors_[run].next_size, value_);
    advance(run);
    return value_;
  }
  // Of the last value.
  std::int64_t key() const { return key_; }

 private:
  struct Cursor {
    Run unread;
    std::string buffer;
    std::size_t used = 0, next_size = 0;
  };
  using Turn = std::pair<std::int64_t, std::size_t>;

  void take(Cursor& cursor, std::size_t size, std::string& into) {
    into.clear();
    while (into.size() < size) {
      if (cursor.used == cursor.buffer.size()) {
        cursor.buffer.clear();
        cursor.used = 0;
        file_.read(cursor.unread.from, std::min<std::uint64_t>(buffer_bytes_, cursor.unread.to - cursor.unread.from),
                   cursor.buffer);
        cursor.unread.from += cursor.buffer.size();
      }
      const std::size_t part = std::min(size - into.size(), cursor.buffer.size() - cursor.used);
      into.append(cursor.buffer, cursor.used, part);
      cursor.used += part;
    }
  }

  void advance(std::size_t run) {
    Cursor& cursor = cursors_[run];
    if (cursor.used == cursor.buffer.size() && cursor.unread.from == cursor.unread.to) return;
    take(cursor, sizeof(SpillHeader), header_);
    const auto header = ByteReader(header_).get<SpillHeader>();
    cursor.next_size = header.size;
    turns_.emplace(header.key, run);
  }

  SpillFile& file_;
  const std::size_t buffer_bytes_;
  std::vector<Cursor> cursors_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  std::int64_t key_ = 0;
  std::string header_, value_;
};

// Neither buffer ever grows, which would take twice its memory for a moment. Pages cost nothing until they are filled.
ExternalSort::ExternalSort(std::size_t memory_bytes, std::filesystem::path folder)
    : memory_bytes_(std::min<std::size_t>(memory_bytes, UINT32_MAX)), folder_(std::move(folder)) {
  entries_.reserve(memory_bytes_ / 4 / sizeof(Entry));
  values_.reserve(memory_bytes_ / 4 * 3);
}

ExternalSort::~ExternalSort() = default;

void ExternalSort::add(std::int64_t key, std::string_view value) {
  if (entries_.size() == entries_.capacity() || values_.size() + value.size() > values_.capacity()) spill();
  entries_.push_back({key, static_cast<std::uint32_t>(values_.size()), static_cast<std::uint32_t>(value.size())});
  values_.append(value);
}

// An empty value shares its offset with the one that came after it. That order needs no buffer, as stable_sort would.
void ExternalSort::sort_entries() {
  if (std::ranges::is_sorted(entries_, {}, &Entry::key)) return;
  std::ranges::sort(entries_, {}, [](const Entry& entry) { return std::tuple(entry.key, entry.offset, entry.size); });
}

void ExternalSort::spill() {
  if (entries_.empty()) return;
  if (!file_) file_ = std::make_unique<SpillFile>(folder_);
  sort_entries();
  if (runs_.empty() || entries_.front().key < last_spilled_key_) runs_.push_back({file_->size(), 0});
  for (const Entry& entry : entries_)
    append_to_run(*file_, entry.key, std::string_view(values_).substr(entry.offset, entry.size));
  runs_.back().to = file_->size();
  last_spilled_key_ = entries_.back().key;
  entries_.clear();
  values_.clear();
}

void ExternalSort::finish() {
  finished_ = true;
  if (!file_) return sort_entries();
  spill();
  entries_.shrink_to_fit();
  values_.shrink_to_fit();
  const std::size_t width = std::max<std::size_t>(memory_bytes_ / kLeastRunBuffer, 2);
  while (runs_.size() > width) merge_in_groups(width);
  merge_ = std::make_unique<Merge>(*file_, runs_, memory_bytes_);
}

void ExternalSort::merge_in_groups(std::size_t width) {
  auto merged = std::make_unique<SpillFile>(folder_);
  std::vector<Run> longer;
  for (std::size_t first = 0; first < runs_.size(); first += width) {
    const std::uint64_t from = merged->size();
    Merge merge(*file_, std::span(runs_).subspan(first, std::min(width, runs_.size() - first)), memory_bytes_);
    while (const std::optional<std::string_view> value = merge.next()) append_to_run(*merged, merge.key(), *value);
    longer.push_back({from, merged->size()});
  }
  file_ = std::move(merged);
  runs_ = std::move(longer);
}

std::optional<std::string_view> ExternalSort::next() {
  if (!finished_) finish();
  if (merge_) return merge_->next();
  if (next_entry_ == entries_.size()) return std::nullopt;
  const Entry& entry = entries_[next_entry_++];
  return std::string_view(values_).substr(entry.offset, entry.size);
}

}  // namespace freshet
