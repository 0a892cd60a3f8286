#include "connectors/files/cell_decoder.h"

#include <algorithm>
#include <utility>

#include "connectors/formats/list_json.h"

namespace freshet {

CellDecoder::CellDecoder(const InputSettings& settings, const EventTypes& types, Content content, bool decimal_comma)
    : types_(types), content_(content), builder_(settings, types, content, decimal_comma) {}

void CellDecoder::use_columns(Columns columns) {
  columns_ = std::move(columns);
  sources_.clear();
  is_read_.assign(columns_.names.size(), content_ == Content::kCatalogue);
  for (std::uint8_t field = 0; field < kFieldCount; ++field) {
    for (const std::size_t column : columns_.of_field[field]) {
      sources_.emplace_back(Field{field}, column);
      is_read_[column] = true;
    }
  }
  for (const auto* tests : {&columns_.filter, &columns_.deleted, &columns_.cancelled, &columns_.erasure}) {
    for (const auto& test : *tests) {
      if (test.first != Columns::kNoColumn) is_read_[test.first] = true;
    }
  }
  if (columns_.row_id != Columns::kNoColumn) is_read_[columns_.row_id] = true;
  for (const Field field : {kUserField, kItemField})
    raw_.id_columns[field] = columns_.has(field) ? columns_.names[columns_.of_field[field][0]] : "";
  above_.assign(columns_.fill_down.size(), "");
  values_orders_ = !columns_.as_json && columns_.has(kValueField) && columns_.has(kPriceField) &&
                   !builder_.settings().sources[kPriceField].empty() &&
                   std::ranges::count(columns_.fill_down, columns_.of_field[kValueField][0]) > 0;
  json_.reset();
  if (columns_.as_json) json_.emplace(*columns_.as_json, types_, content_);
  if (content_ == Content::kEvents) watch().note_stand_ins(columns_.stand_ins, builder_.settings());
}

bool CellDecoder::holds(const std::pair<std::size_t, FilterCondition>& test) const {
  return test.second.matches(cell(test.first).text, builder_.settings().dates) != test.second.negated();
}

Filtered CellDecoder::test_filter() const {
  Filtered filtered = Filtered::kPasses;
  for (const auto& test : columns_.filter) {
    if (holds(test)) continue;
    if (!cell(test.first).text.empty() && std::ranges::count(columns_.of_field[kTypeField], test.first) == 0)
      return Filtered::kFails;
    filtered = Filtered::kPassesIfErasure;
  }
  return filtered;
}

void CellDecoder::fill_down() {
  filled_cells_ = *cells_;
  filled_cells_.resize(columns_.names.size());
  cells_ = &filled_cells_;
  const bool goes_on = !above_[0].empty() && cell(columns_.fill_down[0]).text == above_[0];
  for (std::size_t at = 0; at < above_.size(); ++at) {
    RawValue& value = filled_cells_[columns_.fill_down[at]];
    if (value.given() || !goes_on) above_[at] = std::string(value.text);
    if (!value.given() && !above_[at].empty()) value = {RawValue::kText, above_[at]};
  }
}

void CellDecoder::gather_fields() {
  raw_.clear();
  for (const auto& [field, column] : sources_) {
    const RawValue value = cell(column);
    if (builder_.is_placeholder(field, value.text)) {
      if (field <= kItemField) raw_.placeholders[field] = value;
      continue;
    }
    if (field == kTagsField && value.given() && (content_ == Content::kCatalogue || raw_.tag_texts.empty()))
      raw_.tag_texts.push_back(value);
    if (RawValue& held = raw_.fields[field]; !held.given()) {
      held = value;
    } else if (columns_.has_rivals[field] && !value.text.empty() && value.text != held.text) {
      held = {RawValue::kConflict};
    }
  }
  for (std::size_t at = 0; at < columns_.context_names.size(); ++at) {
    if (const RawValue value = cell(columns_.of_field[kContextField][at]); value.given() && !value.text.empty())
      raw_.context.push_back({columns_.context_names[at], value});
  }
}

void CellDecoder::gather_members() {
  raw_.members.resize(columns_.names.size());
  for (std::size_t at = 0; at < raw_.members.size(); ++at)
    raw_.members[at] = {columns_.names[at], cell(at).kind, std::string(cell(at).text)};
  for (const auto& [field, column] : sources_) {
    if (!raw_.members[column].field) raw_.members[column].field = field;
  }
}

Verdict CellDecoder::decode_as_json(Time now, std::vector<Event>& events) {
  std::string json = "{";
  for (std::size_t at = 0; at < is_read_.size(); ++at) {
    if (!is_read_[at]) continue;
    json.append(json.size() > 1 ? "," : "").append(json_string(columns_.names[at])).append(":");
    json += cell(at).given() ? json_string(cell(at).text) : "null";
  }
  return json_->decode(json + '}', "", {now, std::nullopt}, events);
}

Verdict CellDecoder::decode(const std::vector<RawValue>& cells, Time now, std::vector<Event>& events) {
  cells_ = &cells;
  if (!above_.empty()) fill_down();
  if (json_) return decode_as_json(now, events);
  const auto is_met = [this](const auto& test) { return holds(test); };
  raw_.deleted = std::ranges::any_of(columns_.deleted, is_met);
  raw_.cancelled = std::ranges::any_of(columns_.cancelled, is_met);
  raw_.erases = !columns_.erasure.empty() && std::ranges::all_of(columns_.erasure, is_met);
  const Filtered filtered = raw_.erases ? Filtered::kPasses : test_filter();
  if (filtered == Filtered::kFails) return std::nullopt;
  gather_fields();
  if (filtered == Filtered::kPassesIfErasure && !builder_.is_erasure(raw_)) return std::nullopt;
  if (values_orders_) order_value_ = parse_amount_of_money(std::exchange(raw_.fields[kValueField], {}).text);
  raw_.row_id = cell(columns_.row_id);
  if (content_ == Content::kCatalogue) gather_members();
  return builder_.add(raw_, {now, std::nullopt}, events);
}

}  // namespace freshet
