#include "tests/support/memory_store.h"

#include <mutex>
#include <stdexcept>

namespace freshet::testing {
namespace {

// Readers on other threads go on through a commit. One for all stores, so that a store can be copied.
std::mutex commit_mutex;

class MemoryCommit : public Commit {
 public:
  explicit MemoryCommit(MemoryStore& store) : store_(store) {}

  void write(std::string_view key, std::optional<std::string_view> value) override {
    if (!writes_.empty() && key <= writes_.rbegin()->first) throw std::logic_error("a commit's keys must ascend");
    writes_.emplace_hint(writes_.end(), key, value);
  }

  void finish() override {
    const std::lock_guard lock(commit_mutex);
    writes_.merge(store_.staged);
    store_.staged.clear();
    for (auto& [key, value] : writes_) {
      if (value) {
        store_.committed[key] = std::move(*value);
      } else {
        store_.committed.erase(key);
      }
    }
  }

 private:
  MemoryStore& store_;
  MemoryStore::Changes writes_;
};

}  // namespace

bool MemoryStore::get(std::string_view key, std::string& value) const {
  const std::lock_guard lock(commit_mutex);
  if (const auto found = staged.find(key); found != staged.end()) {
    value = found->second.value_or("");
    return found->second.has_value();
  }
  const auto found = committed.find(key);
  if (found != committed.end()) value = found->second;
  return found != committed.end();
}

void MemoryStore::scan(std::string_view prefix, const Visit& visit) const {
  Changes seen;
  const auto take = [&](const auto& records) {
    for (auto at = records.lower_bound(prefix); at != records.end() && at->first.starts_with(prefix); ++at)
      seen.emplace(*at);
  };
  std::unique_lock lock(commit_mutex);
  take(staged);
  take(committed);
  lock.unlock();
  for (const auto& [key, value] : seen) {
    if (value) visit(key, *value);
  }
}

void MemoryStore::stage(std::string_view key, std::optional<std::string_view> value) {
  staged[std::string(key)] = value;
  ++stagings;
}

std::unique_ptr<Commit> MemoryStore::begin_commit() { return std::make_unique<MemoryCommit>(*this); }

}  // namespace freshet::testing
