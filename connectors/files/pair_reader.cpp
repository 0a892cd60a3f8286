#include "connectors/files/pair_reader.h"

#include "connectors/files/event_file.h"
#include "connectors/formats/reject_report.h"

namespace freshet {

struct PairReader::Parts {
  Parts(const std::string& path, const InputSettings& settings)
      : file(InputFile(path), settings, {}, Content::kPairs) {}

  EventFile file;
  RejectReport rejects{"row"};
  std::vector<Event> events;  // Read and not yet given out.
};

PairReader::PairReader(const std::string& path, const InputSettings& settings)
    : parts_(std::make_unique<Parts>(path, settings)) {}
PairReader::~PairReader() = default;

bool PairReader::read(std::vector<UserItem>& pairs, std::size_t max_pairs) {
  std::vector<Event>& events = parts_->events;
  for (Row row; events.size() < max_pairs && parts_->file.next(0, events, row);) {
    if (row.rejection) parts_->rejects.add(parts_->file.file().name(), row.line, *row.rejection);
  }
  pairs.clear();
  const auto end = events.begin() + static_cast<std::ptrdiff_t>(std::min(max_pairs, events.size()));
  for (auto event = events.begin(); event != end; ++event)
    pairs.push_back({std::move(event->user), std::move(event->item)});
  events.erase(events.begin(), end);
  return !pairs.empty();
}

std::uint64_t PairReader::rejected() const { return parts_->rejects.total(); }

}  // namespace freshet
