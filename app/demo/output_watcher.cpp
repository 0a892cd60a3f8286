#include "app/demo/output_watcher.h"

#include <boost/json/parse.hpp>

#include "connectors/kafka/reader.h"

namespace freshet {

OutputWatcher::OutputWatcher(const KafkaAccess& access)
    : thread_([this, access](const std::stop_token& stop) {
        try {
          watch(access, stop);
        } catch (const std::exception&) {
          const std::lock_guard lock(mutex_);
          failure_ = std::current_exception();
        }
      }) {}

void OutputWatcher::watch(const KafkaAccess& access, const std::stop_token& stop) {
  KafkaReader reader(access, {.memory_bytes = 128 * kMiB, .skip_missing_offsets = true});
  std::vector<std::int64_t> next(access.settings.partitions);
  OffsetRanges everything;
  for (std::size_t number = 0; number < next.size(); ++number)
    everything[{access.settings.output, static_cast<std::int32_t>(number)}] = {};
  reader.add(everything);
  while (!stop.stop_requested()) {
    const TopicRecord* record = reader.peek();
    if (record == nullptr) {
      std::this_thread::sleep_for(std::chrono::milliseconds(3));
      continue;
    }
    if (!record->is_end) {
      const std::int64_t gap = record->offset - std::exchange(next[record->partition->number], record->offset + 1);
      const std::lock_guard lock(mutex_);
      passed_ += gap + 1;
      missed_ += gap;
      if (record->content.key == key_) value_ = record->content.value.value_or("");
    }
    reader.pop();
  }
}

void OutputWatcher::follow(const std::string& user) {
  const std::lock_guard lock(mutex_);
  key_ = "recommendations:" + user;
}

WatchedList OutputWatcher::list() const {
  const std::lock_guard lock(mutex_);
  if (value_.empty()) return {};
  const boost::json::value record = boost::json::parse(value_);
  WatchedList list{.seq = record.at("seq").to_number<std::uint64_t>()};
  for (const boost::json::value& entry : record.at("list").as_array()) {
    WatchedList::Entry& shown = list.entries.emplace_back();
    shown.item = entry.at("id").as_string();
    if (!entry.as_object().contains("reason")) continue;
    shown.reason = entry.at("reason").as_string();
    if (const auto& because = entry.at("because").as_array(); !because.empty()) shown.because = because[0].as_string();
  }
  return list;
}

std::uint64_t OutputWatcher::passed() const {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return passed_;
}

std::uint64_t OutputWatcher::missed() const {
  const std::lock_guard lock(mutex_);
  return missed_;
}

}  // namespace freshet
