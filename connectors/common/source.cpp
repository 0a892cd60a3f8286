#include "connectors/common/source.h"

namespace freshet {
namespace {

// A batch of plain events stays well within these.
constexpr std::size_t kBatchBytesInAnyCase = 4 * kMiB, kBatchBytesPerRecord = 512;
// A node of a map, or a small block with the allocator's own bytes.
constexpr std::size_t kBytesPerAllocation = 64;

std::size_t memory_of(const std::vector<std::string>& texts) {
  std::size_t bytes = kBytesPerAllocation;
  for (const std::string& text : texts) bytes += sizeof(std::string) + text.size();
  return bytes;
}

std::size_t memory_of(const Event& event) {
  std::size_t bytes = sizeof event;
  for (const std::string* text : {&event.user, &event.item, &event.alias, &event.scenario, &event.order, &event.line})
    bytes += text->size();
  if (!event.details) return bytes;
  const ItemDetails& details = *event.details;
  bytes += sizeof details + (details.title ? details.title->size() : 0) + (details.tags ? memory_of(*details.tags) : 0);
  if (details.embedding) bytes += details.embedding->size() * sizeof(float);
  for (const auto& attribute : details.attributes) {
    bytes += kBytesPerAllocation + sizeof attribute + attribute.first.size() +
             (attribute.second ? memory_of(attribute.second->texts) : 0);
  }
  return bytes;
}

}  // namespace

std::size_t memory_of(const AttributeValues& context) {
  std::size_t bytes = kBytesPerAllocation;
  for (const auto& each : context)
    bytes += kBytesPerAllocation + sizeof each + each.first.size() + memory_of(each.second.texts);
  return bytes;
}

bool BatchLimit::has_room(const Batch& batch) {
  for (; measured_events_ < batch.events.size(); ++measured_events_) {
    const Event& event = batch.events[measured_events_];
    bytes_ += memory_of(event);
    if (event.context && (measured_events_ == 0 || event.context != batch.events[measured_events_ - 1].context))
      bytes_ += memory_of(*event.context);
  }
  return batch.records < max_records_ &&
         (bytes_ < kBatchBytesInAnyCase || (bytes_ - kBatchBytesInAnyCase) / kBatchBytesPerRecord < max_records_);
}

}  // namespace freshet
