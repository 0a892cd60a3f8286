#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/inspection/sample.h"
#include "connectors/files/cell_splitter.h"
#include "connectors/files/event_file.h"
#include "connectors/files/json_framer.h"

namespace freshet {
namespace {

std::string describe_layout(const FileLayout& layout) {
  if (layout.format == FileLayout::kJsonLines) return "JSON Lines";
  if (layout.format == FileLayout::kJsonStream) return "JSON objects, in an array or over several lines";
  const std::string separator = layout.separator == "\t"  ? "tabs"
                                : layout.separator == " " ? "spaces"
                                                          : fmt::format("'{}'", layout.separator);
  return fmt::format("separated by {}, {}", separator,
                     layout.header_line > 0 ? fmt::format("header on line {}", layout.header_line) : "no header");
}

std::string use_of_column(const Columns& columns, std::size_t column) {
  std::vector<std::string_view> uses;
  for (std::size_t field = 0; field < kFieldCount; ++field) {
    if (std::ranges::count(columns.of_field[field], column) > 0) uses.push_back(kFieldNames[field]);
  }
  if (std::ranges::any_of(columns.filter, [column](const auto& test) { return test.first == column; }))
    uses.emplace_back("filter");
  return fmt::format("{}", fmt::join(uses, ", "));
}

class FileSample : public Sample {
 public:
  FileSample(const std::string& path, std::size_t max_records) : max_records_(max_records) {
    InputFile::check(path);
    InputFile file(path);
    name_ = file.name();
    std::string piece(1 << 16, '\0');
    // An indented object takes several lines.
    for (std::size_t lines = 0; !whole_ && lines < 20 * max_records + 100 && content_.size() < kMaxSampleBytes;) {
      const std::string_view bytes(piece.data(), file.read(piece.data(), piece.size()));
      whole_ = bytes.empty();
      lines += std::ranges::count(bytes, '\n');
      content_ += bytes;
    }
  }

  DryRun read(const Settings& settings, Time now) const override {
    LineReader lines({name_, content_});
    const FileLayout layout = read_layout(lines, settings.input, settings.engine.types, Content::kEvents);
    DryRun dry_run{describe_layout(layout), layout.columns.problem};
    if (!dry_run.problem.empty()) return dry_run;
    for (std::size_t at = 0; at < layout.columns.names.size(); ++at) {
      dry_run.columns.emplace_back(layout.header_line > 0 ? layout.columns.names[at] : std::to_string(at + 1),
                                   use_of_column(layout.columns, at));
    }
    EventFile file({name_, content_}, settings.input, settings.engine.types, Content::kEvents);
    std::vector<Event> events, next_events;
    Row row, next_row;
    for (bool more = file.next(now, events, row); more && dry_run.records < max_records_; row = next_row) {
      more = file.next(now, next_events, next_row);
      // The sample's end may have cut its last row.
      if (!more && !whole_) break;
      ++dry_run.records;
      if (row.rejection) dry_run.rejections.emplace_back(fmt::format("line {}", row.line), *row.rejection);
      if (!row.rejection && events.empty()) ++dry_run.left_out;
      dry_run.events.insert(dry_run.events.end(), events.begin(), events.end());
      events = std::exchange(next_events, {});
    }
    return dry_run;
  }

  Survey survey(const Settings& settings) const override {
    LineReader lines({name_, content_});
    const FileLayout layout = read_layout(lines, settings.input, settings.engine.types, Content::kEvents);
    return layout.format == FileLayout::kDelimited ? survey_cells(lines, layout) : survey_objects(lines, layout);
  }

 private:
  static Survey survey_objects(LineReader& lines, const FileLayout& layout) {
    Survey survey;
    JsonFramer framer(lines, layout.format);
    Row row;
    for (std::string_view json; survey.rows.size() < kMaxSurveyedRows && framer.next(json, row);) {
      survey.rows.emplace_back();
      if (!row.rejection) survey.add_json(json, "");
    }
    return survey;
  }

  static Survey survey_cells(LineReader& lines, const FileLayout& layout) {
    Survey survey{layout.header_line > 0 ? Survey::kHeader : Survey::kPositions, layout.columns.names};
    for (std::size_t at = 0; survey.naming == Survey::kPositions && at < survey.paths.size(); ++at)
      survey.paths[at] = std::to_string(at + 1);
    CellSplitter splitter(layout.separator);
    for (Line line; survey.rows.size() < kMaxSurveyedRows && lines.next(line);) {
      if (!splitter.split(line.text) || splitter.filled_width() == 0) continue;
      survey.rows.emplace_back();
      for (std::size_t at = 0; at < std::min(splitter.filled_width(), survey.paths.size()); ++at)
        survey.add(survey.paths[at], splitter.cells()[at].text);
    }
    return survey;
  }

  std::size_t max_records_;
  std::string name_, content_;
  bool whole_ = false;
};

}  // namespace

std::unique_ptr<Sample> sample_file(const std::string& path, std::size_t max_records) {
  return std::make_unique<FileSample>(path, max_records);
}

}  // namespace freshet
