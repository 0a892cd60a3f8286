#include "engine/cells/profiles.h"

#include "engine/base/random.h"
#include "engine/base/stable_hash.h"

namespace freshet {
namespace {

// Each key costs a look-up for every candidate. A long list, such as of muted authors, is meant for rules and does not
// describe a group of users, so it gives no keys.
constexpr std::size_t kMostContextKeys = 2 * kMostContextNames, kLongestListOfContext = 8;

void write_profile_value(const AttributeValue& value, ByteWriter& out) {
  out.put(value.type);
  out.put(static_cast<std::uint32_t>(value.texts.size()));
  for (const std::string& text : value.texts) out.put_all(text);
}

AttributeValue read_profile_value(ByteReader& in) {
  AttributeValue value{in.get<AttributeValue::Type>()};
  value.texts.resize(in.get<std::uint32_t>());
  for (std::string& text : value.texts) in.get_all(text);
  return value;
}

std::size_t bytes_of_profile_value(const std::string& name, const AttributeValue& value) {
  std::size_t bytes = heap_bytes(name) + heap_bytes(value.texts);
  for (const std::string& text : value.texts) bytes += heap_bytes(text);
  return bytes;
}

template <class Visit>
void for_each_attribute_in(const Profile& profile, const Visit& visit) {
  const std::vector<Profile::Attribute>& all = profile.attributes;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const std::optional<AttributeValue>& value = all[at].value;
    if (value && (at + 1 == all.size() || all[at + 1].name != all[at].name)) visit(all[at].name, *value);
  }
}

const AttributeValues& context_in(const Profile& profile, const AttributeValues* given) {
  return given != nullptr && !given->empty() ? *given : profile.context;
}

bool set_profile_attribute(Profile& profile, Profile::Attribute attribute) {
  std::vector<Profile::Attribute>& all = profile.attributes;
  const auto first = std::ranges::lower_bound(all, attribute.name, {}, &Profile::Attribute::name);
  const auto end = std::ranges::upper_bound(all, attribute.name, {}, &Profile::Attribute::name);
  const auto old = std::ranges::find(first, end, attribute.source, &Profile::Attribute::source);
  const bool is_new = old == end;
  if (is_new ? all.size() >= Profile::kMostAttributes : old->time > attribute.time) return false;
  const bool changes = is_new || old->value != attribute.value || old + 1 != end;
  if (!is_new) all.erase(old);
  const auto order = [](const Profile::Attribute& each) { return std::tie(each.name, each.time); };
  const auto place = std::ranges::upper_bound(all, order(attribute), {}, order);
  all.insert(place, std::move(attribute));
  return changes;
}

void drop_context(Profile& profile) {
  profile.context.clear();
  profile.context_time = kNever;
  if (profile.empty()) profile = {};
}

}  // namespace

void Profile::write(ByteWriter& out) const {
  out.put(context_time);
  out.put(context_source);
  out.put(expiry_check);
  out.put(static_cast<std::uint32_t>(context.size()));
  for (const auto& [name, value] : context) {
    out.put_all(name);
    write_profile_value(value, out);
  }
  for (const Attribute& attribute : attributes) {
    out.put_all(attribute.name);
    out.put(attribute.time);
    out.put(attribute.source);
    out.put(attribute.value.has_value());
    if (attribute.value) write_profile_value(*attribute.value, out);
  }
}

void Profile::read(ByteReader& in) {
  in.get(context_time);
  in.get(context_source);
  in.get(expiry_check);
  for (auto left = in.get<std::uint32_t>(); left > 0; --left) {
    AttributeValue& value = context[std::string(in.get_text())];
    value = read_profile_value(in);
  }
  while (!in.done()) {
    Attribute& attribute = attributes.emplace_back();
    in.get_all(attribute.name);
    in.get(attribute.time);
    in.get(attribute.source);
    if (in.get<bool>()) attribute.value = read_profile_value(in);
  }
}

std::size_t Profile::heap_size() const {
  constexpr std::size_t kNodeBytes = 112;
  std::size_t bytes = heap_bytes(attributes);
  for (const auto& [name, value] : context) bytes += kNodeBytes + bytes_of_profile_value(name, value);
  for (const Attribute& each : attributes) bytes += each.value ? bytes_of_profile_value(each.name, *each.value) : 0;
  return bytes;
}

UserTraits traits_in(const Profile& profile, const AttributeValues* given_context) {
  UserTraits traits{.context = context_in(profile, given_context)};
  for_each_attribute_in(profile,
                        [&](const std::string& name, const AttributeValue& value) { traits.attributes[name] = value; });
  return traits;
}

void add_context_keys(const Profile& profile, const AttributeValues* given_context, std::vector<ContextKey>& keys) {
  const std::size_t most = keys.size() + kMostContextKeys;
  const auto add = [&](const std::string& name, const AttributeValue& value) {
    if (value.texts.size() > kLongestListOfContext) return;
    const std::uint64_t of_name = stable_hash(name);
    for (const std::string& text : value.texts) {
      const std::uint64_t of_value = Random{of_name ^ stable_hash(canonical_text(text, value.type))}.next();
      if (keys.size() < most)
        keys.push_back({static_cast<std::uint32_t>(of_name >> 32), static_cast<std::uint32_t>(of_value)});
    }
  };
  const AttributeValues& context = context_in(profile, given_context);
  for (const auto& [name, value] : context) add(name, value);
  // The context takes precedence over a stored attribute of the same name.
  for_each_attribute_in(profile, [&](const std::string& name, const AttributeValue& value) {
    if (!context.contains(name)) add(name, value);
  });
}

bool Profiles::describe(const OwnedEvent& owned) {
  Profile& profile = profiles_.edit(owned.owner.key);
  bool changed = false;
  for (const auto& [name, value] : owned.event.details->attributes)
    changed |= set_profile_attribute(profile, {name, value, owned.time, owned.owner.source});
  return changed;
}

bool Profiles::note_context(const OwnedEvent& owned) {
  const Profile& known = profiles_.get(owned.owner.key);
  if (owned.time < known.context_time) return false;
  const bool is_same = known.context == *owned.event.context;
  if (is_same && owned.time == known.context_time) return false;
  Profile& profile = profiles_.edit(owned.owner.key);
  if (!is_same) profile.context = *owned.event.context;
  profile.context_time = owned.time;
  profile.context_source = owned.owner.source;
  return true;
}

bool Profiles::hand_over(const Handover& handover, Time erased_until) {
  const auto is_taken = [&handover](const Profile::Attribute& each) { return handover.takes(each.source, each.time); };
  const Profile& held = profiles_.get(handover.from.key);
  const bool takes_context = !held.context.empty() && handover.takes(held.context_source, held.context_time);
  if (!takes_context && std::ranges::none_of(held.attributes, is_taken)) return false;
  Profile &giver = profiles_.edit(handover.from.key), &taker = profiles_.edit(handover.to.key);
  for (const Profile::Attribute& each : giver.attributes) {
    if (is_taken(each) && each.time >= erased_until)
      set_profile_attribute(taker, {each.name, each.value, each.time, handover.to.source});
  }
  std::erase_if(giver.attributes, is_taken);
  if (takes_context && giver.context_time >= std::max(erased_until, taker.context_time)) {
    taker.context = std::move(giver.context);
    taker.context_time = giver.context_time;
    taker.context_source = handover.to.source;
  }
  if (takes_context) drop_context(giver);
  return true;
}

void Profiles::erase(const NameDigest& user, Time until) {
  if (profiles_.get(user).empty()) return;
  Profile& profile = profiles_.edit(user);
  std::erase_if(profile.attributes, [until](const Profile::Attribute& each) { return each.time <= until; });
  if (profile.context_time <= until) drop_context(profile);
}

Time Profiles::expire_context(const NameDigest& user, Time horizon) {
  Profile& profile = profiles_.edit(user);
  profile.expiry_check = kNever;
  if (profile.context_time < horizon) drop_context(profile);
  return profile.context_time;
}

void Profiles::export_events(const NameDigest& user, std::vector<Event>& events) const {
  Profile scratch;
  const Profile& profile = peek(user, scratch);
  std::map<Time, ItemDetails> by_time;
  for (const Profile::Attribute& each : profile.attributes) by_time[each.time].attributes[each.name] = each.value;
  if (!profile.context.empty()) by_time[profile.context_time];
  for (auto& [time, details] : by_time) {
    Event& event = events.emplace_back(Event{.action = Action::kDescribeUser, .time = time});
    event.details = std::make_shared<ItemDetails>(std::move(details));
    if (time == profile.context_time) event.context = std::make_shared<AttributeValues>(profile.context);
  }
}

}  // namespace freshet
