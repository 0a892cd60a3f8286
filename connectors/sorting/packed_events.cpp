#include "connectors/sorting/packed_events.h"

#include "engine/store/bytes.h"

namespace freshet {
namespace {

// The texts follow it, then the extras that few events have, then the details.
struct PackedEvent {
  Time time;
  Time arrived;
  Hundredths rating;
  std::uint16_t type_bytes, extra_bytes;
  std::uint16_t user_bytes, item_bytes;
  Action action;
  bool has_time, has_rating, has_details;
};
static_assert(std::has_unique_object_representations_v<PackedEvent> && kMaxIdBytes <= UINT16_MAX);

void pack_details(const ItemDetails& details, std::string& bytes) {
  const auto& [title, tags, available, attributes, embedding, source] = details;
  ByteWriter fields, sized;
  fields.put(title.has_value());
  if (title) fields.put_all(*title);
  fields.put(tags.has_value());
  if (tags) {
    fields.put(tags->size());
    for (const std::string& tag : *tags) fields.put_all(tag);
  }
  fields.put(available.has_value());
  if (available) fields.put(*available);
  fields.put(embedding.has_value());
  if (embedding) fields.put_all(*embedding);
  fields.put(source);
  for (const auto& [name, value] : attributes) {
    fields.put_all(name);
    fields.put(value.has_value());
    if (!value) continue;
    fields.put(value->type);
    fields.put(value->texts.size());
    for (const std::string& text : value->texts) fields.put_all(text);
  }
  sized.put_all(fields.bytes());
  bytes.append(sized.bytes());
}

ItemDetails unpack_details(std::string_view bytes) {
  ByteReader in(bytes);
  ItemDetails details;
  if (in.get<bool>()) in.get_all(details.title.emplace());
  if (in.get<bool>()) {
    for (std::string& tag : details.tags.emplace(in.get<std::size_t>())) in.get_all(tag);
  }
  if (in.get<bool>()) details.available = in.get<bool>();
  if (in.get<bool>()) in.get_all(details.embedding.emplace());
  in.get(details.source);
  for (std::string name; !in.done();) {
    in.get_all(name);
    std::optional<AttributeValue>& value = details.attributes[name];
    if (!in.get<bool>()) continue;
    value.emplace().type = in.get<AttributeValue::Type>();
    value->texts.resize(in.get<std::size_t>());
    for (std::string& text : value->texts) in.get_all(text);
  }
  return details;
}

constexpr float kNoEngagement = -1;

void pack_context(const AttributeValues& context, ByteWriter& out) {
  for (const auto& [name, value] : context) {
    out.put_all(name);
    out.put(value.type);
    out.put_all(value.texts.at(0));
  }
}

void unpack_extras(std::string_view bytes, Event& event) {
  ByteReader in(bytes);
  for (std::string* text : {&event.alias, &event.scenario, &event.order, &event.line}) in.get_all(*text);
  event.quantity = in.get<float>();
  event.value = in.get<Money>();
  in.get(event.currency);
  in.get(event.position);
  if (const auto engagement = in.get<float>(); engagement != kNoEngagement) event.engagement = engagement;
  if (in.done()) return;
  AttributeValues context;
  while (!in.done()) {
    AttributeValue& value = context[std::string(in.get_text())];
    value = {in.get<AttributeValue::Type>(), {std::string(in.get_text())}};
  }
  event.context = std::make_shared<const AttributeValues>(std::move(context));
}

}  // namespace

void pack_events(std::span<const Event> events, std::string& bytes) {
  // Bound by position, so that a new field of Event does not compile until it is packed too.
  for (const auto& [action, user, item, type, rating, time, arrived, details, alias, scenario, order, quantity, value,
                    currency, line, position, engagement, context] : events) {
    ByteWriter extras;
    if (!alias.empty() || !scenario.empty() || !order.empty() || quantity != 0 || value != 0 || currency.is_given() ||
        !line.empty() || position != 0 || engagement || context) {
      for (const std::string* text : {&alias, &scenario, &order, &line}) extras.put_all(*text);
      extras.put(quantity);
      extras.put(value);
      extras.put(currency);
      extras.put(position);
      extras.put(engagement.value_or(kNoEngagement));
      if (context) pack_context(*context, extras);
    }
    const PackedEvent packed{time.value_or(0),
                             arrived,
                             rating.value_or(0),
                             static_cast<std::uint16_t>(type.size()),
                             static_cast<std::uint16_t>(extras.bytes().size()),
                             static_cast<std::uint16_t>(user.size()),
                             static_cast<std::uint16_t>(item.size()),
                             action,
                             time.has_value(),
                             rating.has_value(),
                             details != nullptr};
    bytes.append(reinterpret_cast<const char*>(&packed), sizeof packed).append(user).append(item).append(type);
    bytes.append(extras.bytes());
    if (details) pack_details(*details, bytes);
  }
}

void unpack_events(std::string_view bytes, std::vector<Event>& events) {
  const auto take = [&bytes](std::size_t size) {
    const std::string_view taken = bytes.substr(0, size);
    bytes.remove_prefix(taken.size());
    return taken;
  };
  while (!bytes.empty()) {
    const auto packed = ByteReader(take(sizeof(PackedEvent))).get<PackedEvent>();
    Event& event = events.emplace_back();
    event.action = packed.action;
    event.user.append(take(packed.user_bytes));
    event.item.append(take(packed.item_bytes));
    event.type.append(take(packed.type_bytes));
    if (packed.has_rating) event.rating = packed.rating;
    if (packed.has_time) event.time = packed.time;
    event.arrived = packed.arrived;
    if (packed.extra_bytes > 0) unpack_extras(take(packed.extra_bytes), event);
    if (!packed.has_details) continue;
    const auto size = ByteReader(take(sizeof(std::uint32_t))).get<std::uint32_t>();
    event.details = std::make_shared<ItemDetails>(unpack_details(take(size)));
  }
}

}  // namespace freshet
