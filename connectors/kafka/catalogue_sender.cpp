#include "connectors/kafka/catalogue_sender.h"

#include "connectors/common/clock.h"
#include "connectors/formats/catalogue_decoder.h"
#include "connectors/formats/event_json.h"
#include "connectors/formats/list_json.h"
#include "connectors/kafka/range_source.h"

namespace freshet {
namespace {

KafkaAccess with_catalogue_as_input(KafkaAccess access) {
  access.settings.inputs = {access.settings.items};
  return access;
}

void note_given_fields(const ItemDetails& row, std::set<std::string>& fields) {
  const auto note = [&fields](const std::string& name, bool has_value) {
    has_value ? static_cast<void>(fields.insert(name)) : static_cast<void>(fields.erase(name));
  };
  if (row.title) note("Title", !row.title->empty());
  if (row.tags) note("Tags", !row.tags->empty());
  if (row.embedding) note("Embedding", !row.embedding->empty());
  for (const auto& [name, value] : row.attributes) note(name, value.has_value());
}

void clear_missing_fields(const std::set<std::string>& fields, ItemDetails& row) {
  for (const std::string& name : fields) {
    if (name == "Title") {
      row.title = row.title.value_or("");
    } else if (name == "Tags") {
      row.tags = row.tags.value_or(std::vector<std::string>());
    } else if (name == "Embedding") {
      row.embedding = row.embedding.value_or(std::vector<float>());
    } else {
      row.attributes.try_emplace(name);
    }
  }
}

// The id itself, unless a reader would take that for JSON.
std::string catalogue_key_of(const std::string& item) {
  return item.starts_with('"') || item.starts_with('{') ? json_string(item) : item;
}

// The service reads such a row as it is, whatever its `items.*` settings.
std::string row_in_own_layout(const Event& row) {
  const std::string json = encode_event(row);
  return has_own_layout(json) ? json : std::string(kOwnLayoutMark) + json.substr(1);
}

}  // namespace

CatalogueSender::CatalogueSender(const KafkaAccess& access)
    : producer_(with_catalogue_as_input(access), {}, {{"cleanup.policy", "compact"}}) {
  const Time now = wall_clock();
  RangeSource topic(with_catalogue_as_input(access), {}, {}, {}, now);
  CatalogueDecoder decoder(InputSettings::of_catalogue());
  std::vector<Event> rows;
  const auto note = [&](const InputRecord& record, const std::string& /*origin*/) {
    rows.clear();
    if (record.value && !has_own_layout(*record.value)) return;
    decoder.decode(record, now, rows);
    for (const Event& row : rows) {
      if (record.value) note_given_fields(*row.details, sent_before_[row.item]);
      if (!record.value) sent_before_.erase(row.item);
    }
  };
  while (topic.read_raw(note)) {
  }
}

std::vector<std::string> CatalogueSender::items_sent_before() const {
  std::vector<std::string> items;
  items.reserve(sent_before_.size());
  for (const auto& sent : sent_before_) items.push_back(sent.first);
  return items;
}

void CatalogueSender::send(const std::vector<Event>& rows, const std::vector<std::string>& left_out) {
  for (Event row : rows) {
    if (!row.details) continue;
    if (const auto before = sent_before_.find(row.item);
        before != sent_before_.end() && row.details->source == ItemSource::kFile) {
      auto details = std::make_shared<ItemDetails>(*row.details);
      clear_missing_fields(before->second, *details);
      row.details = std::move(details);
    }
    producer_.send(catalogue_key_of(row.item), row_in_own_layout(row));
  }
  for (const std::string& item : left_out) producer_.send(catalogue_key_of(item), std::nullopt);
  producer_.flush();
}

}  // namespace freshet
