#include "engine/ranking/rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/errors.h"
#include "engine/ranking/wrong_rules.h"

namespace freshet {

Bindings Rules::bindings_of(const Question& question) {
  const Request* const request = question.request;
  const Scenario& scenario = question.scenario;
  // A request's own conditions have not been parsed yet, so assume that they use the user's traits.
  const bool needs_traits = (request != nullptr && (!request->filter.condition.empty() || !request->boosts.empty())) ||
                            depends_on_traits(scenario.filter) ||
                            std::ranges::any_of(scenario.boosts, depends_on_traits, &Scenario::Boost::when);
  traits_ = needs_traits ? view_.cells.traits_of(question.user, request != nullptr ? &request->context : nullptr)
                         : UserTraits();
  if (request != nullptr)
    return {&request->filter.params, request->items, request->filter.time.value_or(view_.now()), &traits_};
  if (question.items.empty()) return {.now = view_.now(), .traits = &traits_};
  published_item_ = view_.cells.catalog().name(question.items.back());
  return {nullptr, {&published_item_, 1}, view_.now(), &traits_};
}

std::shared_ptr<const ItemSet> Rules::matching(const Condition& of_the_scenario, const Bindings& bindings) {
  if (bindings.params != nullptr && of_the_scenario.has(Operand::Kind::kParameter))
    check_parameters(view_.cells.catalog(), of_the_scenario, *bindings.params);
  return matches_.matching(of_the_scenario, bindings);
}

ItemSet Rules::matching(std::string_view field, const std::string& of_the_request, const Bindings& bindings) const {
  try {
    const Condition condition = Condition::parse(of_the_request);
    check_condition(view_.cells.catalog(), condition, *bindings.params);
    return items_matching(view_.cells.catalog(), condition, bindings);
  } catch (const RequestError& error) {
    throw RequestError(fmt::format("{}: {}", field, error.what()));
  }
}

bool Rules::may_pass(const Scenario& scenario, ItemId item) {
  return view_.cells.catalog().eligible(item) && (scenario.filter.is_empty() || depends_on_request(scenario.filter) ||
                                                  matching(scenario.filter, {.now = view_.now()})->contains(item));
}

void Rules::apply_request(const Request& request, const Bindings& bindings) {
  const Catalog& catalog = view_.cells.catalog();
  const auto restrict_to = [&](const auto& items) {
    given_.reset(catalog.size());
    for (const ItemId item : items) given_.insert(item);
    eligibility_.restrict_to(given_);
  };
  const auto known = [&catalog](std::span<const std::string> names) {
    std::vector<ItemId> items(names.size());
    std::ranges::transform(names, items.begin(), [&catalog](const std::string& name) { return catalog.find(name); });
    std::erase(items, kNoId);
    return items;
  };
  for (const ItemId item : known(request.filter.exclude)) eligibility_.exclude(item);
  // Exclude by name, because the variant on the page may be sold out and have no id.
  for (const std::string& item : request.items) eligibility_.exclude_product(item);
  if (request.candidates) restrict_to(known(*request.candidates));
  if (!request.filter.tag.empty())
    restrict_to(
        catalog.terms().items_with(TermIndex::kTags, canonical_text(request.filter.tag, AttributeValue::Type::kText)));
  if (!request.filter.condition.empty())
    eligibility_.restrict_to(matching("filter", request.filter.condition, bindings));
  for (const RequestedBoost& boost : request.boosts)
    boosts_.add(std::make_shared<const ItemSet>(matching("boosts", boost.when, bindings)), boost.by);
}

void Rules::exclude_resting(std::string_view user) {
  const Cells& cells = view_.cells;
  for (const std::string& name : cells.resting_items(user, *scenario_)) {
    if (const ItemId item = cells.catalog().find(name); item != kNoId) eligibility_.exclude_product(item);
  }
}

void Rules::set_pins_aside(std::span<const Pin> pins) {
  for (const Pin& pin : pins) {
    const ItemId item = view_.cells.catalog().find(pin.item);
    if (item == kNoId || !eligibility_.allows(item)) continue;
    admit(item);
    // If a pin's position is taken, it gets the next free one.
    std::size_t place = pin.at - 1;
    auto later = std::ranges::lower_bound(pins_, place, {}, [](const auto& pinned) { return pinned.first; });
    for (; later != pins_.end() && later->first == place; ++later) ++place;
    pins_.insert(later, {place, item});
  }
}

void Rules::reset(const Question& question) {
  const Scenario& scenario = *(scenario_ = &question.scenario);
  eligibility_.reset(question.subject, scenario.allows_seen, scenario.joins_variants);
  boosts_.clear();
  listed_.clear();
  pins_.clear();
  for (const std::span<const ItemId> items : {question.items, question.shown}) {
    for (const ItemId item : items) eligibility_.exclude_product(item);
  }
  const Bindings bindings = bindings_of(question);
  if (question.request != nullptr) apply_request(*question.request, bindings);
  if (!scenario.filter.is_empty()) eligibility_.restrict_to(*matching(scenario.filter, bindings));
  if (scenario.rest_after > 0 && !question.user.empty()) exclude_resting(question.user);
  for (const Scenario::Boost& boost : scenario.boosts) boosts_.add(matching(boost.when, bindings), boost.by);
  if (question.request != nullptr) set_pins_aside(question.request->pins);
  set_pins_aside(scenario.pins);
  if (scenario.falls_back_to_trending()) boosts_.bring_in(view_, eligibility_);
}

void Rules::admit(ItemId item) {
  eligibility_.exclude_product(item);
  const TermIndex& index = view_.cells.catalog().terms();
  for (const auto& [attribute, most] : scenario_->at_most) {
    const FieldId field = index.find_field(attribute);
    std::optional<AttributeValue> value =
        field == kNoId ? std::nullopt : view_.cells.catalog()[item].attribute(attribute);
    if (!value) continue;
    for (std::string& text : value->texts) text = canonical_text(text, value->type);
    for (const std::string& text : sort_unique(value->texts)) {
      if (++listed_[{field, text}] == most) eligibility_.exclude_all(index.items_with(field, text));
    }
  }
}

void Rules::insert_pins(std::size_t count, std::vector<Pick>& picks) const {
  for (const auto& [wanted, item] : pins_) {
    const std::size_t place = std::min(wanted, picks.size());
    // A pinned item copies its neighbour's score, so that scores never rise down a list.
    const float score = picks.empty() ? 0 : picks[place == 0 ? 0 : place - 1].score;
    picks.insert(picks.begin() + place, {item, score, Reason::kPinned});
  }
  picks.resize(std::min(count, picks.size()));
}

}  // namespace freshet
