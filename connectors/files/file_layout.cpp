#include "connectors/files/file_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/common/shell_word.h"
#include "connectors/files/cell_splitter.h"
#include "connectors/files/headerless.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/base/text_cursor.h"

namespace freshet {
namespace {

constexpr std::size_t kLinesToSample = 40, kMaxColumns = 2000;
constexpr std::array<std::string_view, 5> kSeparators = {"::", "\t", ";", ",", "|"};

void refuse_other_formats(const std::string& name, std::string_view start) {
  const auto refuse = [&name](std::string_view what) { throw UsageError(fmt::format("{} is {}", name, what)); };
  const bool wide = start.size() >= 4 && ((start[0] == 0 && start[2] == 0 && start[1] != 0) ||
                                          (start[1] == 0 && start[3] == 0 && start[0] != 0));
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") || wide) {
    refuse("UTF-16; save it as UTF-8, or convert it: iconv -f UTF-16 -t UTF-8");
  }
  if (start.starts_with("PK\x03\x04")) refuse("a zip archive or a workbook; unzip it, or save the sheet as CSV");
  if (start.starts_with("PAR1\x15")) {
    refuse(
        fmt::format("Parquet; use the command that comes with the Python package, or convert it with DuckDB: duckdb -c "
                    "\"COPY (FROM read_parquet('/dev/stdin')) TO "
                    "'/dev/stdout' (FORMAT json)\" < {} > converted.jsonl",
                    name == "stdin" ? "FILE" : shell_word(name)));
  }
  if (start.starts_with("Obj\x01")) refuse("an Avro container; convert it to JSON Lines, for instance with avrocat");
  if (start.starts_with("\xFD"
                        "7zXZ") ||
      start.starts_with("BZh91AY")) {
    refuse("compressed, but not with gzip or zstd; decompress it into a pipe, and give - as the file");
  }
}

// A header may be <TICKER>,<DATE>.
bool is_markup(std::string_view line) {
  line = trimmed(without_byte_order_mark(line));
  return line.starts_with("<?") || line.starts_with("<!") ||
         (line.starts_with('<') && line.ends_with('>') && line.find_first_of(",;\t|") == std::string_view::npos) ||
         (line.starts_with('<') && line.find("</") != std::string_view::npos);
}

std::optional<FileLayout::Format> json_format_of(std::string_view text) {
  TextCursor cursor{trimmed(text)};
  const bool array = cursor.take('[');
  cursor.skip_spaces();
  if (array && (cursor.done() || cursor.rest == "]")) return FileLayout::kJsonStream;
  if (!cursor.take('{')) return std::nullopt;
  cursor.skip_spaces();
  if (!cursor.done() && cursor.peek() != '"' && cursor.peek() != '\'' && cursor.peek() != '}') return std::nullopt;
  return array || cursor.done() ? FileLayout::kJsonStream : FileLayout::kJsonLines;
}

Cells cells_of(std::string_view text, std::string_view separator) {
  CellSplitter splitter{std::string(separator)};
  Cells cells;
  if (!splitter.split(text) || splitter.filled_width() > kMaxColumns) return cells;
  for (std::size_t at = 0; at < splitter.filled_width(); ++at) cells.emplace_back(trimmed(splitter.cells()[at].text));
  return cells;
}

class LayoutFinder {
 public:
  LayoutFinder(LineReader& lines, const InputSettings& settings, const EventTypes& types, Content content)
      : lines_(lines), settings_(settings), types_(types), content_(content) {}

  FileLayout find() {
    std::vector<std::string> separators(kSeparators.begin(), kSeparators.end());
    for (Line line; sample_.size() < kLinesToSample && lines_.next(line);) {
      if (line.number == 1 && sample_.empty()) refuse_other_formats(lines_.file().name(), line.text);
      if (line.text.find_first_not_of(" \t,;") == std::string_view::npos) continue;
      if (sample_.empty() && is_markup(line.text))
        throw UsageError(lines_.file().name() + " is XML or HTML; export it as CSV, tab-separated text or JSON Lines");
      if (TextCursor cursor{line.text}; sample_.empty() && cursor.take("sep=") && !cursor.done()) {
        separators = {std::string(1, cursor.peek())};
        continue;
      }
      sample_.emplace_back(line);
      if (const auto format = json_format_of(line.text))
        return start_at(first_non_title(sample_.size() - 1), {*format});
      if (auto layout = header_at(sample_.size() - 1, separators)) return *layout;
      if (line.cut) break;
    }
    if (std::ranges::all_of(sample_, is_comment_line, &KeptLine::text) && sample_.size() < kLinesToSample) return {};

    join_sampled_rows();
    const std::string separator = separators.size() == 1 ? separators[0] : commonest_separator(separators);
    for (std::size_t at = 0; separator == " " && at < sample_.size(); ++at) {
      if (auto layout = header_at(at, {separator})) return *layout;
    }
    return without_known_header(separator);
  }

 private:
  FileLayout start_at(std::size_t first, FileLayout layout) {
    sample_.erase(sample_.begin(), sample_.begin() + static_cast<std::ptrdiff_t>(first));
    lines_.put_back(std::move(sample_));
    return layout;
  }

  // Of the lines before `end`, those that might be damaged rows are kept, so that they get reported.
  std::size_t first_non_title(std::size_t end) const {
    std::size_t first = 0;
    while (first < end &&
           (is_comment_line(sample_[first].text) ||
            (!has_digit(sample_[first].text) && sample_[first].text.find_first_of("{}") == std::string::npos)))
      ++first;
    return first;
  }

  std::optional<FileLayout> header_at(std::size_t at, const std::vector<std::string>& separators) {
    for (const std::string& separator : separators) {
      const Cells cells = cells_of(sample_[at].text, separator);
      // A row such as `user,item,5` is data.
      if (cells.size() < 2 || (cells.size() <= 4 && cells.size() > 2 && parse_rating(cells[2]))) continue;
      Columns columns(cells, settings_, content_);
      if (!columns.names_the_ids || is_data_with_a_telling_word(at, separator, columns)) continue;
      // Rows of data above the header are read too.
      std::size_t first = 0;
      while (first < at && !is_data_like(sample_[first].text, separator, cells.size())) ++first;
      return start_at(first < at ? first : at + 1,
                      {FileLayout::kDelimited, separator, sample_[at].number, std::move(columns)});
    }
    return std::nullopt;
  }

  // As in the row `7,Heat,Drama,Movie`: only a word such as "movie" speaks for a header, and more speaks against it.
  bool is_data_with_a_telling_word(std::size_t at, const std::string& separator, const Columns& columns) const {
    const std::optional<NameMeaning> meaning = common_meaning(columns.names[columns.key_column()], content_);
    if (!meaning || meaning->rank < kRankOfAWord || !settings_.sources[kItemField].empty()) return false;
    const auto is_as_wide = [&](const KeptLine& line) {
      return !is_comment_line(line.text) && cells_of(line.text, separator).size() == columns.names.size();
    };
    return std::ranges::any_of(columns.names,
                               [](const std::string& name) { return parse_decimal(name).has_value(); }) ||
           (content_ == Content::kCatalogue &&
            std::any_of(sample_.begin(), sample_.begin() + static_cast<std::ptrdiff_t>(at), is_as_wide));
  }

  // Gives a row with line ends inside quotes to its first line, and leaves the others empty.
  void join_sampled_rows() {
    const auto toggles = [](const KeptLine& line) { return std::ranges::count(line.text, '"') % 2 == 1; };
    rows_.assign(sample_.size(), "");
    for (auto line = sample_.begin(); line != sample_.end(); ++line) {
      std::string& row = rows_[line - sample_.begin()];
      if (is_comment_line(line->text)) continue;
      row = line->text;
      if (!toggles(*line)) continue;
      const auto last = std::find_if(line + 1, sample_.end(), toggles);
      // The sample may end inside the row.
      if (last == sample_.end() && sample_.size() == kLinesToSample && line != sample_.begin()) return row.clear();
      if (last == sample_.end()) continue;
      while (line != last) row.append("\n").append((++line)->text);
    }
  }

  // A title such as "Ratings, 2024" has two cells too, but also a space.
  static bool is_data_like(std::string_view text, const std::string& separator, std::size_t width) {
    return !is_comment_line(text) && has_digit(text) && cells_of(text, separator).size() == width &&
           (width > 2 || text.find_first_of(": ") == std::string_view::npos);
  }

  std::string commonest_separator(const std::vector<std::string>& separators) const {
    const auto rows_split_by = [this](const std::string& separator) {
      return std::ranges::count_if(rows_, [&](const std::string& row) { return cells_of(row, separator).size() > 1; });
    };
    const std::string best = std::ranges::max(separators, {}, rows_split_by);
    return 2 * rows_split_by(best) < rows_split_by(" ") ? " " : best;
  }

  FileLayout without_known_header(const std::string& separator) {
    std::vector<Cells> rows;
    rows.reserve(sample_.size());
    for (const std::string& row : rows_) rows.push_back(cells_of(row, separator));
    const TableShape shape = guess_table_shape(rows, types_, content_);
    FileLayout layout{FileLayout::kDelimited, separator};
    if (!settings_.columns.empty() || !shape.names.empty()) {
      // The settings' names for the fields are those of some other file's header.
      InputSettings by_position{.filter = settings_.filter};
      for (std::size_t field = 0; field < kFieldCount; ++field) {
        if (std::ranges::count(settings_.sources[field], InputSettings::kNoSource) > 0)
          by_position.sources[field] = settings_.sources[field];
      }
      layout.columns = settings_.columns.empty() ? Columns(shape.names, by_position, content_)
                                                 : Columns(settings_.columns, settings_, content_);
      return start_at(shape.top_row == TableShape::kHeader ? shape.top + 1 : first_non_title(shape.top),
                      std::move(layout));
    }

    layout.columns = Columns(rows[shape.top], settings_, content_);
    const auto is_binary = [](const KeptLine& line) { return line.text.find('\0') != std::string::npos; };
    if (shape.width < 2 || std::ranges::any_of(sample_, is_binary)) {
      layout.columns.problem =
          "this is neither JSON Lines nor text with columns separated by a comma, semicolon, tab, | or ::";
    } else if (shape.top_row == TableShape::kData) {
      layout.columns.problem = fmt::format(
          "there is no header, and the {} columns are not user, item, rating and time; name them all, as in "
          "input.columns=time,user,item,-,rating, with - for one to skip",
          shape.width);
    } else {
      layout.header_line = sample_[shape.top].number;
    }
    return start_at(shape.top + (layout.header_line > 0 ? 1 : 0), std::move(layout));
  }

  LineReader& lines_;
  const InputSettings& settings_;
  const EventTypes& types_;
  Content content_;
  std::vector<KeptLine> sample_;
  std::vector<std::string> rows_;  // One for each of those lines.
};

}  // namespace

FileLayout read_layout(LineReader& lines, const InputSettings& settings, const EventTypes& types, Content content) {
  return LayoutFinder(lines, settings, types, content).find();
}

}  // namespace freshet
