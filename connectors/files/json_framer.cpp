#include "connectors/files/json_framer.h"

#include <fmt/format.h>

#include <utility>

#include "connectors/formats/limits.h"
#include "engine/base/text.h"

namespace freshet {

bool JsonFramer::next(std::string_view& json, Row& row) {
  row.rejection.reset();
  return format_ == FileLayout::kJsonLines ? next_line(json, row) : next_object(json, row);
}

bool JsonFramer::next_line(std::string_view& json, Row& row) {
  while (lines_.next(line_)) {
    row.line = line_.number;
    if (line_.cut) {
      lines_.skip_rest(line_);
      row.rejection = record_too_large();
      return true;
    }
    json = line_.text;
    if (json.starts_with('{') && json.ends_with('}')) return true;
    json = trimmed(json);
    if (json.ends_with("},")) json.remove_suffix(1);
    if (!json.empty() && !json.starts_with("//") && !json.starts_with('#') && !json.starts_with("```")) return true;
  }
  return false;
}

bool JsonFramer::find_object_start(Row& row) {
  for (;; line_.text.remove_prefix(1)) {
    while (line_.text.empty()) {
      if (lines_.next(line_)) continue;
      row = {line_.number,
             Rejection{RejectCause::kMalformed, "the JSON array does not end; the file may be truncated"}};
      return std::exchange(in_array_, false);
    }
    row.line = line_.number;
    const char letter = line_.text[0];
    if (letter == '{') return true;
    if (letter == '[' || letter == ']') {
      in_array_ = letter == '[';
    } else if (letter != ',' && letter != ' ' && letter != '\t') {
      row.rejection = Rejection{RejectCause::kMalformed, "expected a JSON object"};
      line_.text.remove_prefix(std::min(line_.text.find('{'), line_.text.size()));
      return true;
    }
  }
}

bool JsonFramer::next_object(std::string_view& json, Row& row) {
  if (!find_object_start(row)) return false;
  if (row.rejection) return true;
  object_.clear();
  std::size_t depth = 0;
  bool in_string = false, escaped = false;
  do {
    std::size_t size = 0;
    for (; size < line_.text.size() && (depth > 0 || size == 0); ++size) {
      const char letter = line_.text[size];
      if (std::exchange(escaped, in_string && !escaped && letter == '\\')) continue;
      if (letter == '"') in_string = !in_string;
      if (!in_string) depth += static_cast<int>(letter == '{') - static_cast<int>(letter == '}');
    }
    if (object_.size() <= kMaxRecordBytes) object_ += line_.text.substr(0, size);
    line_.text.remove_prefix(size);
    json = object_;
    if (depth == 0) return true;
    if (line_.cut) continue;
    // No string spans lines, so a missing quote spoils one object only.
    in_string = escaped = false;
    if (object_.size() <= kMaxRecordBytes) object_ += '\n';
  } while (lines_.next(line_));
  in_array_ = false;
  row.rejection =
      Rejection{RejectCause::kMalformed,
                fmt::format("this object does not end, so nothing from here to line {} was read", line_.number)};
  return true;
}

}  // namespace freshet
