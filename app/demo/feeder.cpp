#include "app/demo/feeder.h"

#include "connectors/formats/event_json.h"

namespace freshet {

void Feeder::send(const Event& event) {
  constexpr std::size_t kFramingBytes = 80;  // The overhead of a record that is alone in its batch.
  producer_.send(event);
  ++sent_;
  const std::size_t key_bytes = event.user.empty() ? event.item.size() : event.user.size();
  unread_bytes_ += unread_sizes_.emplace_back(kFramingBytes + key_bytes + encode_event(event, input_).size());
}

void Feeder::note_read(std::uint64_t records) {
  while (!unread_sizes_.empty() && sent_ - unread_sizes_.size() < records) {
    unread_bytes_ -= unread_sizes_.front();
    unread_sizes_.pop_front();
  }
}

}  // namespace freshet
