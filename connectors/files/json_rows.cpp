#include <algorithm>

#include "connectors/files/json_framer.h"
#include "connectors/formats/json_decoder.h"
#include "connectors/formats/json_members.h"

namespace freshet {
namespace {

// If the record has Freshet's own `user` or `item`: the fields that it has under their own names, and that settings
// made for another shape would miss.
std::vector<Field> missed_fields(std::string_view json, const InputSettings& settings) {
  const std::vector<RawMember> members = json_members(json).value_or(std::vector<RawMember>());
  const auto has = [&members](std::string_view key) {
    return std::ranges::any_of(
        members, [key](const RawMember& each) { return each.name == key && each.kind < RawValue::kList; });
  };
  if (!has("user") && !has("item")) return {};
  const auto is_found = [&members](const std::string& path) {
    return path == InputSettings::kNoSource || std::ranges::count(members, split_path(path)[0], &RawMember::name) > 0;
  };
  std::vector<Field> fields = {kUserField, kItemField, kTypeField, kTimeField, kRatingField};
  std::erase_if(fields, [&](Field field) {
    const std::vector<std::string>& paths = settings.sources[field];
    return paths.empty() || !has(kFieldNames[field]) || std::ranges::any_of(paths, is_found);
  });
  return fields;
}

InputSettings with_own_names(InputSettings settings) {
  for (std::size_t field = 0; field <= kPriceField; ++field) {
    std::vector<std::string>& paths = settings.sources[field];
    if (!paths.empty() && paths[0] != InputSettings::kNoSource) paths.emplace_back(kFieldNames[field]);
  }
  return settings;
}

class JsonRows : public RowReader {
 public:
  JsonRows(LineReader& lines, const FileLayout& layout, const InputSettings& settings, const EventTypes& types,
           Content content)
      : framer_(lines, layout.format),
        settings_(settings.without_key_paths()),
        types_(types),
        rows_to_judge_(content == Content::kEvents && settings.reshapes_records() ? kRowsToJudge : 0),
        decoder_(std::in_place, settings_, types, content) {}

  bool next(Time now, std::vector<Event>& events, Row& row) override {
    std::string_view json;
    if (!framer_.next(json, row)) return false;
    if (row.rejection) return true;
    if (rows_to_judge_ > 0) judge_shape(json);
    row.rejection = decoder_->decode(json, "", {now, std::nullopt}, events);
    if (!row.rejection) watch().note_record(json);
    return true;
  }

  const CatalogueColumns& catalogue_columns() const override { return decoder_->catalogue_columns(); }
  MisreadingWatch& watch() override { return decoder_->watch(); }

 private:
  static constexpr std::size_t kRowsToJudge = 100;

  void judge_shape(std::string_view json) {
    --rows_to_judge_;
    const std::vector<Field> missed = missed_fields(json, settings_);
    if (missed.empty()) return;
    rows_to_judge_ = 0;
    decoder_.emplace(with_own_names(settings_), types_, Content::kEvents);
    decoder_->watch().note_stand_ins(missed, settings_);
  }

  JsonFramer framer_;
  InputSettings settings_;
  EventTypes types_;
  std::size_t rows_to_judge_;
  std::optional<JsonDecoder> decoder_;
};

}  // namespace

std::unique_ptr<RowReader> read_json_rows(LineReader& lines, const FileLayout& layout, const InputSettings& settings,
                                          const EventTypes& types, Content content) {
  return std::make_unique<JsonRows>(lines, layout, settings, types, content);
}

}  // namespace freshet
