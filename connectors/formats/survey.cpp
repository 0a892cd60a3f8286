#include "connectors/formats/survey.h"

#include <algorithm>
#include <set>

#include "connectors/formats/json_members.h"
#include "connectors/formats/limits.h"

namespace freshet {
namespace {

constexpr std::size_t kMaxSurveyedPaths = 500, kMaxSurveyedBytes = 100, kMaxSurveyedValues = 10'000;

// False if the text is no object or array.
bool survey_members(std::string_view json, const std::string& path, std::size_t depth, Survey& survey) {
  const std::optional<std::vector<RawMember>> members = depth < kMaxNesting ? json_members(json) : std::nullopt;
  if (!members) return false;
  const bool is_array = json[json.find_first_of("[{")] == '[';
  for (const RawMember& member : *members) {
    std::string inner = path;
    if (!path.empty()) inner += is_array ? "[*]" : ".";
    for (const char letter : member.name) inner.append(letter == '.' && !path.empty() ? "\\" : "").push_back(letter);
    if (!survey_members(member.text, inner, depth + 1, survey) && member.kind < RawValue::kList && !inner.empty())
      survey.add(inner, member.text);
  }
  return true;
}

}  // namespace

Survey::Survey(Naming how, const InputSettings& settings) : naming(how), missing_(settings.missing) {
  if (Envelope::is_needed(settings)) envelope_ = std::make_unique<Envelope>(settings);
}

void Survey::add(const std::string& path, std::string_view value) {
  if (value.empty() || std::ranges::find(missing_, value) != missing_.end()) return;
  if (!values_.contains(path)) {
    if (paths.size() >= kMaxSurveyedPaths) return;
    paths.push_back(path);
  }
  Values& values = values_[path];
  if (values.texts.size() < kMaxSurveyedValues) values.texts.emplace_back(value.substr(0, kMaxSurveyedBytes));
  if (values.rows.empty() || values.rows.back() != rows - 1) values.rows.push_back(rows - 1);
}

void Survey::add_json(std::string_view json, const std::string& path) {
  if (survey_members(json, path, 0, *this)) return;
  const auto scalar = json_members(std::string("[").append(json).append("]"));
  if (scalar && scalar->size() == 1 && !path.empty()) add(path, scalar->front().text);
}

void Survey::add_record(std::string_view json) {
  Change change;
  if (envelope_ && (envelope_->open(json, change) || change.deleted)) return;
  ++rows;
  add_json(change.row.empty() ? json : change.row, "");
}

void Survey::add_cells(const std::vector<std::string>& columns, const std::vector<RawValue>& cells) {
  if (rows++ == 0) columns_ = columns;
  for (std::size_t at = 0; at < std::min(columns.size(), cells.size()); ++at) {
    if (!columns[at].empty() && (naming == kPositions || !survey_members(cells[at].text, columns[at], 1, *this)))
      add(columns[at], cells[at].text);
  }
}

const Survey::Values& Survey::at(const std::string& path) const {
  static const Values kNone;
  return values_.contains(path) ? values_.at(path) : kNone;
}

std::size_t Survey::distinct_at(const std::string& path) const {
  return std::set<std::string_view>(at(path).texts.begin(), at(path).texts.end()).size();
}

bool Survey::holds(const std::string& path) const {
  return std::ranges::count(columns_, path) > 0 || std::ranges::any_of(paths, [&path](const std::string& each) {
           return each.starts_with(path) && (each == path || each[path.size()] == '.' || each[path.size()] == '[');
         });
}

std::vector<std::string> Survey::blank_columns() const {
  std::vector<std::string> blank = columns_;
  std::erase_if(blank, [this](const std::string& column) {
    return column.empty() || std::ranges::any_of(paths, [&column](const std::string& path) {
             return path == column || path.starts_with(column + '.') || path.starts_with(column + '[');
           });
  });
  return blank;
}

bool Survey::is_top_level(const std::string& path) const {
  return naming == kJsonPaths ? path.find_first_of(".[$") == std::string::npos : std::ranges::count(columns_, path) > 0;
}

}  // namespace freshet
