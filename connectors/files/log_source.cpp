#include "connectors/files/log_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "connectors/common/log.h"
#include "connectors/files/event_file.h"
#include "connectors/formats/reject_report.h"
#include "engine/base/errors.h"

namespace freshet {

struct LogSource::Parts {
  bool open_next_file() {
    if (opened == paths.size()) return false;
    file.emplace(InputFile(paths[opened++]), settings, types, Content::kEvents);
    any_event = any_rating = any_time = any_type = any_left_out = any_interaction = any_untimed_erasure = false;
    return true;
  }

  // A pipe may stay open for hours, and its events are not from the future for that.
  void read_clock() {
    const Time elapsed = std::chrono::nanoseconds(std::chrono::steady_clock::now() - started).count();
    now = std::min(start_time, INT64_MAX - elapsed) + elapsed;
  }

  void warn_of_misreadings(bool at_end) {
    for (const Misreading& misreading : file->watch().news(at_end))
      log_warning(fmt::format("{}: {}", file->file().name(), misreading.warning()));
  }

  // A mistyped path matches nothing, and leaves events that are valid without the field.
  void warn_of_unmatched_fields() {
    const auto warn = [&](Field field, bool found, const std::string& setting) {
      const std::vector<std::string>& named = settings.sources[field];
      if (!any_event || found || named.empty() || (field == kRatingField && !settings.preset.empty()) ||
          named.front() == InputSettings::kNoSource)
        return;
      log_warning(
          fmt::format("no event in {} has the field that {} names; `freshet inspect` shows how the file is read",
                      file->file().name(), setting));
    };
    warn(kRatingField, any_rating, "input.rating");
    warn(kTimeField, any_time, "input.time");
    warn(kTypeField, any_type, "input.type");
    if (any_left_out && !any_event) {
      log_warning(
          fmt::format("{} gives no event; input.filter or an ignored type leaves out its rows", file->file().name()));
    }
  }

  // In a log that has no times at all, an erasure's place among the events says all that there is to say.
  void warn_of_untimed_erasures() {
    if (!any_untimed_erasure || (any_interaction && !any_time)) return;
    log_warning(
        fmt::format("{}: an erasure without a time covers only the events that were read before it; give it the time "
                    "of the request, or an export that you load later brings the person back",
                    file->file().name()));
  }

  std::vector<std::string> paths;
  InputSettings settings;
  EventTypes types;
  Time start_time = 0, now = start_time;
  std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  std::size_t opened = 0, rows = 0;
  std::optional<EventFile> file;
  std::uint64_t bytes_of_finished_files = 0, bytes_total = 0;
  RejectReport rejects{"row"};
  bool any_event = false, any_rating = false, any_time = false, any_type = false, any_left_out = false;
  bool any_interaction = false, any_untimed_erasure = false;
};

LogSource::LogSource(std::vector<std::string> paths, const InputSettings& settings, const EventTypes& types, Time now)
    : parts_(new Parts{std::move(paths), settings, types, now}) {
  if (std::ranges::count(parts_->paths, "-") > 1) throw UsageError("stdin can be read only once; give - once");
  bool sized = true;
  for (const std::string& path : parts_->paths) {
    const std::optional<std::uint64_t> size = InputFile::check(path);
    sized = sized && size;
    parts_->bytes_total += size.value_or(0);
    if (!size) continue;
    const EventFile readable(InputFile(path), settings, types, Content::kEvents);
  }
  if (!sized) parts_->bytes_total = 0;
}

LogSource::~LogSource() = default;

void LogSource::read(Batch& batch, std::size_t max_records) {
  Parts& parts = *parts_;
  batch.events.clear();
  batch.records = 0;
  if (parts.bytes_total == 0) parts.read_clock();
  Row row;
  BatchLimit limit(max_records);
  while (limit.has_room(batch) && (parts.file || parts.open_next_file())) {
    const std::size_t before = batch.events.size();
    if (!parts.file->next(parts.now, batch.events, row)) {
      parts.bytes_of_finished_files += parts.file->file().stored_bytes_read();
      parts.warn_of_misreadings(/*at_end=*/true);
      parts.warn_of_unmatched_fields();
      parts.warn_of_untimed_erasures();
      parts.file.reset();
      continue;
    }
    ++batch.records;
    if (++parts.rows % 64 == 0) parts.read_clock();
    if (row.rejection) parts.rejects.add(parts.file->file().name(), row.line, *row.rejection);
    parts.any_left_out = parts.any_left_out || (!row.rejection && batch.events.size() == before);
    if (batch.events.size() == before) continue;
    const Event& event = batch.events.back();
    parts.any_event = true;
    parts.any_rating = parts.any_rating || event.rating;
    parts.any_time = parts.any_time || event.time;
    parts.any_type = parts.any_type || !event.type.empty() || event.action != Action::kInteract || event.rating;
    parts.any_interaction = parts.any_interaction || event.action == Action::kInteract;
    parts.any_untimed_erasure = parts.any_untimed_erasure || (event.action == Action::kDeleteUser && !event.time);
    // A pipe may never end.
    if (parts.bytes_total == 0 && parts.rows % 1024 == 0) parts.warn_of_misreadings(/*at_end=*/false);
  }
}

std::uint64_t LogSource::rejected() const { return parts_->rejects.total(); }
std::string LogSource::summary() const { return parts_->rejects.summary(); }
std::uint64_t LogSource::bytes_total() const { return parts_->bytes_total; }

std::uint64_t LogSource::bytes_read() const {
  return parts_->bytes_of_finished_files + (parts_->file ? parts_->file->file().stored_bytes_read() : 0);
}

}  // namespace freshet
