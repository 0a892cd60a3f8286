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

std::string use_of_column(const Columns& columns, std::size_t column, const InputSettings& settings) {
  std::vector<std::string_view> uses;
  for (std::size_t field = 0; field < kFieldCount; ++field) {
    if (field > kPriceField && settings.sources[field].empty()) continue;
    if (std::ranges::count(columns.of_field[field], column) > 0) uses.push_back(kFieldNames[field]);
  }
  const auto tests_it = [column](const auto& test) { return test.first == column; };
  if (std::ranges::any_of(columns.filter, tests_it)) uses.emplace_back("filter");
  if (std::ranges::any_of(columns.cancelled, tests_it)) uses.emplace_back("cancelled");
  return fmt::format("{}", fmt::join(uses, ", "));
}

class FileSample : public Sample {
 public:
  FileSample(const std::string& path, std::size_t max_records) : max_records_(max_records) {
    InputFile::check(path);
    InputFile file(path);
    name_ = file.name();
    is_parquet_ = file.table() != nullptr;
    std::string piece(1 << 16, '\0');
    // An indented object takes several lines.
    for (std::size_t lines = 0; !whole_ && lines < 20 * max_records + 100 && content_.size() < kMaxSampleBytes;) {
      const std::string_view bytes(piece.data(), file.read(piece.data(), piece.size()));
      whole_ = bytes.empty();
      lines += std::ranges::count(bytes, '\n');
      content_ += bytes;
    }
  }

  DryRun read(const Settings& settings, Time now, Content content) const override {
    const InputSettings& input = content == Content::kCatalogue ? settings.items : settings.input;
    LineReader lines({name_, content_});
    const FileLayout layout = read_layout(lines, input, settings.engine.types, content);
    DryRun dry_run{is_parquet_ ? "Parquet" : describe_layout(layout), layout.columns.problem};
    if (!dry_run.problem.empty()) return dry_run;
    for (std::size_t at = 0; content == Content::kEvents && at < layout.columns.names.size(); ++at) {
      dry_run.columns.emplace_back(layout.header_line > 0 ? layout.columns.names[at] : std::to_string(at + 1),
                                   use_of_column(layout.columns, at, input));
    }
    EventFile file({name_, content_}, input, settings.engine.types, content);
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
    dry_run.misreadings = file.watch().news(/*at_end=*/true);
    if (content == Content::kCatalogue) dry_run.describe(file.catalogue_columns());
    return dry_run;
  }

  Survey survey(const Settings& settings) const override {
    LineReader lines({name_, content_});
    const FileLayout layout = read_layout(lines, settings.input, settings.engine.types, Content::kEvents);
    return (layout.format == FileLayout::kDelimited ? survey_cells : survey_objects)(lines, layout, settings.input);
  }

 private:
  static Survey survey_objects(LineReader& lines, const FileLayout& layout, const InputSettings& settings) {
    Survey survey(Survey::kJsonPaths, settings);
    JsonFramer framer(lines, layout.format);
    Row row;
    for (std::string_view json; survey.rows < kMaxSurveyedRows && framer.next(json, row);) {
      if (!row.rejection) survey.add_record(json);
    }
    return survey;
  }

  static Survey survey_cells(LineReader& lines, const FileLayout& layout, const InputSettings& settings) {
    constexpr int kMostLinesOfARow = 200;
    Survey survey(layout.header_line > 0 ? Survey::kHeader : Survey::kPositions, settings);
    std::vector<std::string> names = layout.columns.names;
    for (std::size_t at = 0; survey.naming == Survey::kPositions && at < names.size(); ++at)
      names[at] = std::to_string(at + 1);
    CellSplitter splitter(layout.separator);
    for (Line line; survey.rows < kMaxSurveyedRows && lines.next(line);) {
      std::string row(line.text);
      bool whole = splitter.split(row);
      for (int more = 0; !whole && more < kMostLinesOfARow && lines.next(line); ++more)
        whole = splitter.split(row.append("\n").append(line.text));
      if (whole && splitter.filled_width() > 0) survey.add_cells(names, splitter.cells());
    }
    return survey;
  }

  std::size_t max_records_;
  std::string name_, content_;
  bool whole_ = false, is_parquet_ = false;
};

}  // namespace

std::unique_ptr<Sample> sample_file(const std::string& path, std::size_t max_records) {
  return std::make_unique<FileSample>(path, max_records);
}

}  // namespace freshet
