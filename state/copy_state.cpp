#include "state/copy_state.h"

#include "state/state_folder.h"

namespace freshet {

std::uint64_t copy_state(const std::string& from, const std::string& to, std::size_t memory_bytes,
                         const std::function<void(std::uint64_t bytes)>& progress) {
  const std::unique_ptr<Store> source = open_rocks_store(from, StateAccess::kRead, memory_bytes / 2);
  std::uint64_t bytes = 0;
  StateFolder::build(to, [&](const std::string& unfinished) {
    const std::unique_ptr<Store> copy = open_rocks_store(unfinished, StateAccess::kCreate, memory_bytes / 2);
    const std::unique_ptr<Commit> commit = copy->begin_commit();
    source->scan("", [&](std::string_view key, std::string_view value) {
      commit->write(key, value);
      progress(bytes += key.size() + value.size());
    });
    // A copy of an older state is not migrated, so the release that wrote that can restore it.
    if (std::string format; source->get(kStoreFormatKey, format)) commit->write(kStoreFormatKey, format);
    commit->finish();
    copy->wait();
  });
  return bytes;
}

}  // namespace freshet
