#include "connectors/files/file_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/files/cell_splitter.h"
#include "connectors/formats/text_cursor.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

using Cells = std::vector<std::string>;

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
  if (start.starts_with("PAR1\x15")) refuse("Parquet; export it as CSV or JSON Lines");
  if (start.starts_with("Obj\x01")) refuse("an Avro container; convert it to JSON Lines, for instance with avrocat");
  if (start.starts_with("\x28\xB5\x2F\xFD") ||
      start.starts_with("\xFD"
                        "7zXZ") ||
      start.starts_with("BZh91AY")) {
    refuse("compressed, but not with gzip; decompress it into a pipe, and give - as the file");
  }
}

bool is_comment_line(std::string_view text) {
  return text.starts_with('#') || text.starts_with("//") || text.starts_with("```");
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

bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }
bool has_number(const Cells& cells) {
  return std::ranges::any_of(
      cells, [](const std::string& cell) { return has_digit(cell) && std::ranges::none_of(cell, is_letter); });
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

    const std::string separator = commonest_separator(separators);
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
      if (!columns.names_the_ids) continue;
      // Rows of data above the header are read too.
      std::size_t first = 0;
      while (first <= at && (is_comment_line(sample_[first].text) ||
                             !is_data_like(cells_of(sample_[first].text, separator), cells.size())))
        ++first;
      return start_at(first, {FileLayout::kDelimited, separator, sample_[at].number, std::move(columns)});
    }
    return std::nullopt;
  }

  static bool is_data_like(const Cells& cells, std::size_t width) {
    return cells.size() == width && width > 2 && has_number(cells);
  }

  std::string commonest_separator(const std::vector<std::string>& separators) const {
    const auto rows_split_by = [this](const std::string& separator) {
      return std::ranges::count_if(sample_, [&](const KeptLine& line) {
        return !is_comment_line(line.text) && cells_of(line.text, separator).size() > 1;
      });
    };
    const std::string best = std::ranges::max(separators, {}, rows_split_by);
    return 2 * rows_split_by(best) < rows_split_by(" ") ? " " : best;
  }

  // What the cells of a row without a header must be, if its values leave no doubt.
  Cells names_by_position(const Cells& row) const {
    if (content_ == Content::kCatalogue) return {"item", "title", "tags"};
    if (content_ == Content::kPairs) return {"user", "item"};
    if (row.size() == 2 && has_digit(row[0] + row[1])) return {"user", "item"};
    if (row.size() < 3 || row.size() > 4 ||
        (row.size() == 4 && !parse_time(row[3], DateStyle::kDayFirst) && !parse_time(row[3], DateStyle::kMonthFirst)))
      return {};
    if (parse_rating(row[2])) return {"user", "item", "rating", "time"};
    if (!row[2].empty() && types_.canonical(row[2])) return {"user", "item", "type", "time"};
    // A smaller number is more likely a count.
    if (row.size() == 3 && parse_time(row[2]).value_or(0) > 3653 * kDay) return {"user", "item", "time"};
    return {};
  }

  FileLayout without_known_header(const std::string& separator) {
    std::vector<Cells> rows;
    for (const KeptLine& line : sample_)
      rows.push_back(is_comment_line(line.text) ? Cells() : cells_of(line.text, separator));
    const auto rows_as_wide = [&rows](const Cells& row) {
      return std::pair(row.size() > 1 ? std::ranges::count(rows, row.size(), &Cells::size) : 0, row.size());
    };
    const std::size_t width = std::ranges::max(rows, {}, rows_as_wide).size();
    const std::size_t top =
        std::ranges::find_if(rows, [width](const Cells& row) { return row.size() >= width; }) - rows.begin();

    Cells names = settings_.columns;
    const bool names_a_field = std::ranges::any_of(rows[top], [this](const std::string& cell) {
      const std::optional<NameMeaning> meaning = common_meaning(cell, content_);
      return meaning && meaning->rank < 3;
    });
    const bool numbers_below =
        std::all_of(rows.begin() + static_cast<std::ptrdiff_t>(top) + 1, rows.end(), has_number) &&
        top + 1 < rows.size();
    const bool could_be_header =
        !has_number(rows[top]) &&
        (names_a_field || numbers_below || (width > 2 && names_by_position(rows[top]).empty()) ||
         (width == 2 && !has_digit(sample_[top].text) && content_ == Content::kEvents));
    for (std::size_t at = top; names.empty() && !could_be_header && width > 1 && at < rows.size(); ++at) {
      if (rows[at].size() == width) names = names_by_position(rows[at]);
      if (!names.empty() && content_ == Content::kEvents) names.resize(width);
    }
    if (!names.empty()) {
      // Headerless rows have Freshet's own names, whatever the settings call the fields elsewhere.
      Columns columns(names, settings_.columns.empty() ? InputSettings{.filter = settings_.filter} : settings_,
                      content_);
      return start_at(first_non_title(top), {FileLayout::kDelimited, separator, 0, std::move(columns)});
    }

    FileLayout layout{FileLayout::kDelimited, separator, could_be_header ? sample_[top].number : 0,
                      Columns(rows[top], settings_, content_)};
    if (width < 2 ||
        std::ranges::any_of(sample_, [](const KeptLine& line) { return line.text.find('\0') != std::string::npos; })) {
      layout.columns.problem =
          "this is neither JSON Lines nor text with columns separated by a comma, semicolon, tab, | or ::";
    } else if (!could_be_header) {
      layout.columns.problem = fmt::format(
          "there is no header, and the {} columns are not user, item, rating and time; name them all, as in "
          "input.columns=time,user,item,-,rating, with - for one to skip",
          width);
    }
    return start_at(could_be_header ? top + 1 : top, std::move(layout));
  }

  LineReader& lines_;
  const InputSettings& settings_;
  const EventTypes& types_;
  Content content_;
  std::vector<KeptLine> sample_;
};

}  // namespace

FileLayout read_layout(LineReader& lines, const InputSettings& settings, const EventTypes& types, Content content) {
  return LayoutFinder(lines, settings, types, content).find();
}

}  // namespace freshet
