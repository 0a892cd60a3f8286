#include <fmt/format.h>

#include <algorithm>

#include "connectors/common/plural.h"
#include "connectors/files/cell_decoder.h"
#include "connectors/files/cell_splitter.h"
#include "connectors/files/headerless.h"
#include "connectors/files/held_order.h"
#include "connectors/files/row_reader.h"
#include "connectors/formats/limits.h"
#include "engine/base/text_cursor.h"

namespace freshet {
namespace {

constexpr std::size_t kMaxLinesPerRow = 200, kMaxLinesPerCatalogueRow = 1000;

class DelimitedRows : public RowReader {
 public:
  DelimitedRows(LineReader& lines, const FileLayout& layout, const InputSettings& settings, const EventTypes& types,
                Content content)
      : lines_(lines),
        layout_(layout),
        settings_(settings),
        content_(content),
        splitter_(layout.separator),
        decoder_(settings, types, content, layout.separator == ";"),
        probe_(settings, types, content, false) {
    use_columns(layout.columns);
  }

  bool next(Time now, std::vector<Event>& events, Row& row) override {
    while (!held_.take(events, row)) {
      if (!has_held_ && !decoder_.values_orders()) return read_row(now, events, row);
      has_held_ = true;
      std::vector<Event> of_row;
      if (!read_row(now, of_row, row)) {
        held_.close();
        return held_.take(events, row);
      }
      held_.add(row, std::move(of_row), decoder_.values_orders() ? decoder_.order_value() : std::nullopt);
    }
    return true;
  }

  const CatalogueColumns& catalogue_columns() const override { return decoder_.catalogue_columns(); }
  MisreadingWatch& watch() override { return decoder_.watch(); }

 private:
  bool read_row(Time now, std::vector<Event>& events, Row& row) {
    for (Line line; lines_.next(line);) {
      row.line = line.number;
      if (line.cut) {
        lines_.skip_rest(line);
        row.rejection = record_too_large();
        return true;
      }
      if (!splitter_.split(line.text) && !join_quoted_lines(line)) {
        row.rejection = Rejection{RejectCause::kMalformed, "a quote is opened and not closed"};
        return true;
      }
      const std::size_t filled = splitter_.filled_width();
      if (filled == 0 || (filled == 1 && is_comment_line(line.text)) || take_header(filled)) continue;
      row.rejection = check_width(filled);
      if (row.rejection) row.rejection->item = cell(layout_.columns.key_column()).text;
      if (!row.rejection) row.rejection = decoder_.decode(splitter_.cells(), now, events);
      if (!row.rejection) watch().note_row(layout_.columns.names, splitter_.cells());
      if (!row.rejection || !is_comment_line(line.text)) return true;
    }
    return false;
  }

  void use_columns(Columns columns) {
    layout_.columns = std::move(columns);
    decoder_.use_columns(layout_.columns);
    Columns unfiltered = layout_.columns;
    unfiltered.filter.clear();
    probe_.use_columns(std::move(unfiltered));
    is_one_line_.assign(layout_.columns.names.size(), false);
    least_width_ = 0;
    for (std::uint8_t field = 0; field < kFieldCount; ++field) {
      for (const std::size_t column : layout_.columns.of_field[field]) {
        is_one_line_[column] = is_one_line_[column] || (field <= kTimeField && !layout_.columns.as_json);
        // A row may stop short of the details, and of the rating where a type says what it is.
        const bool optional =
            field == kRatingField ? layout_.columns.has(kTypeField) : field > kTimeField && field != kDateField;
        if (!optional) least_width_ = std::max(least_width_, column + 1);
      }
    }
  }

  RawValue cell(std::size_t column) const {
    return column < splitter_.cells().size() ? splitter_.cells()[column] : RawValue{};
  }

  // Files that were concatenated repeat their header, perhaps with the columns in another order.
  bool take_header(std::size_t filled) {
    const std::string_view text = cell(layout_.columns.key_column()).text;
    const auto could_be_name = [](const RawValue& each) { return each.text.empty() || !is_digit(each.text[0]); };
    if (text.empty() || !std::ranges::all_of(splitter_.cells(), could_be_name)) return false;
    const bool named = std::ranges::any_of(layout_.columns.names, [text](const std::string& name) {
      return name.size() == text.size() && plain_name(name) == plain_name(text);
    });
    if (!named) return false;
    std::vector<std::string> names;
    for (std::size_t at = 0; at < filled; ++at) names.emplace_back(cell(at).text);
    Columns columns(std::move(names), settings_, content_);
    if (!columns.problem.empty()) return false;
    use_columns(std::move(columns));
    return true;
  }

  Verdict check_width(std::size_t filled) const {
    const std::size_t width = layout_.columns.names.size(), found = splitter_.cells().size();
    const bool open_ended = content_ == Content::kPairs && layout_.header_line == 0;
    if (found >= least_width_ && (filled <= width || open_ended)) return std::nullopt;
    const std::size_t cells = found < width ? found : filled;
    return Rejection{
        RejectCause::kMalformed,
        fmt::format("the row has {} {}, but the file has {} {}{}", cells, plural(cells, "cell"), width,
                    plural(width, "column"), found < width ? "" : "; a cell that holds the separator needs quotes")};
  }

  // Whether a line inside quotes is rather a row of its own, which a stray quote would swallow.
  bool reads_as_row(std::string_view text, bool id_has_digit) {
    std::string bare(text);
    std::erase(bare, '"');
    splitter_.split(bare);
    const Columns& columns = layout_.columns;
    if (splitter_.cells().size() < columns.names.size() || splitter_.filled_width() > columns.names.size())
      return false;
    // Any text makes a catalogue's row, so its id must look like the one above.
    const std::string_view id = cell(columns.key_column()).text;
    if (content_ == Content::kCatalogue &&
        (has_digit(id) != id_has_digit || id.find_first_of(" <") != std::string_view::npos))
      return false;
    std::vector<Event> events;
    return !probe_.decode(splitter_.cells(), INT64_MAX, events);
  }

  // Splits the row that starts with this line and has a line end inside quotes. If there is none, reads no further.
  bool join_quoted_lines(Line& line) {
    joined_ = line.text;
    std::vector<KeptLine> taken;
    bool closed = false;
    const bool id_has_digit = has_digit(cell(layout_.columns.key_column()).text);
    const std::size_t most = content_ == Content::kCatalogue ? kMaxLinesPerCatalogueRow : kMaxLinesPerRow;
    for (Line more; !closed && taken.size() < most && lines_.next(more);) {
      taken.emplace_back(more);
      joined_.append("\n").append(more.text);
      if (more.cut || joined_.size() > kMaxRecordBytes ||
          reads_as_row(more.text.substr(0, more.text.find('"')), id_has_digit))
        break;
      closed = more.text.find('"') != std::string_view::npos && splitter_.split(joined_);
    }
    // Only free text spans lines, and only between a proper pair of quotes.
    for (std::size_t at = 0; closed && at < splitter_.cells().size(); ++at) {
      if (cell(at).text.find('\n') == std::string_view::npos) continue;
      closed = cell(at).kind == RawValue::kText && (at >= is_one_line_.size() || !is_one_line_[at]);
    }
    if (!closed) lines_.put_back(std::move(taken));
    line.text = joined_;
    return closed;
  }

  LineReader& lines_;
  FileLayout layout_;
  InputSettings settings_;
  Content content_;
  CellSplitter splitter_;
  CellDecoder decoder_;
  CellDecoder probe_;  // For lines that may be no rows.
  std::vector<bool> is_one_line_;
  std::size_t least_width_ = 0;
  std::string joined_;
  HeldOrder held_;
  bool has_held_ = false;  // Once it has, all rows pass through it, to stay in order.
};

}  // namespace

std::unique_ptr<RowReader> read_delimited_rows(LineReader& lines, const FileLayout& layout,
                                               const InputSettings& settings, const EventTypes& types,
                                               Content content) {
  return std::make_unique<DelimitedRows>(lines, layout, settings, types, content);
}

}  // namespace freshet
