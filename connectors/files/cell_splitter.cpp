#include "connectors/files/cell_splitter.h"

#include <algorithm>

namespace freshet {
namespace {

const char* closing_quote(const char* at, const char* end) {
  for (at = std::find(at, end, '"'); end - at >= 2 && at[1] == '"';) at = std::find(at + 2, end, '"');
  return at;
}

RawValue unquoted_cell(const char* begin, const char* end) {
  while (end != begin && (end[-1] == ' ' || end[-1] == '\t')) --end;
  const std::string_view text(begin, end);
  if (text.empty() || text == "NULL" || text == "null" || text == "\\N") return {};
  return {RawValue::kCell, text};
}

}  // namespace

const char* CellSplitter::skip_padding(const char* at, const char* end) const {
  while (at != end && (*at == ' ' || (*at == '\t' && separator_[0] != '\t'))) ++at;
  return at;
}

const char* CellSplitter::find_separator(const char* at, const char* end) const {
  const char first = separator_[0];
  for (;; ++at) {
    while (at != end && *at != first) ++at;
    if (at == end || separator_.size() == 1 || (end - at >= 2 && at[1] == separator_[1])) return at;
  }
}

std::string_view CellSplitter::unescape(std::string_view quoted) {
  if (quoted.find('"') == std::string_view::npos) return quoted;
  const std::size_t start = unescaped_.size();
  for (std::size_t at = 0; at < quoted.size(); at += quoted[at] == '"' ? 2 : 1) unescaped_ += quoted[at];
  return std::string_view(unescaped_).substr(start);
}

bool CellSplitter::split(std::string_view row) {
  cells_.clear();
  unescaped_.clear();
  // Cells point into it, so it must not move.
  if (unescaped_.capacity() < row.size()) unescaped_.reserve(row.size());
  const char* const end = row.data() + row.size();
  for (const char* at = row.data();; at += separator_.size()) {
    at = skip_padding(at, end);
    const char* const begin = at;
    const char* quote = nullptr;
    if (at != end && *at == '"' && separator_.size() == 1) {
      quote = closing_quote(at + 1, end);
      if (quote == end) return false;
      at = separator_[0] == ' ' ? quote + 1 : skip_padding(quote + 1, end);
      // As in `"Heroes" live`: the quotes are part of the text.
      if (at != end && *at != separator_[0]) quote = nullptr;
    }
    if (quote == nullptr) {
      at = find_separator(begin, end);
      cells_.push_back(unquoted_cell(begin, at));
    } else {
      cells_.push_back(quote == begin + 1 ? RawValue{} : RawValue{RawValue::kText, unescape({begin + 1, quote})});
    }
    if (at == end) return true;
  }
}

std::size_t CellSplitter::filled_width() const {
  std::size_t width = cells_.size();
  while (width > 0 && !cells_[width - 1].given()) --width;
  return width;
}

}  // namespace freshet
