#include "engine/ranking/rules.h"

#include <fmt/format.h>
#include <cfloat>

namespace freshet {
namespace {

bool depends_on_request(const Condition& condition) {
  return !condition.operands(Operand::Kind::kParameter).empty() ||
         !condition.operands(Operand::Kind::kSeedAttribute).empty();
}

}  // namespace

const ItemSet& Rules::matching(const Condition& condition, const Bindings& bindings) {
  Matched& matched = matched_[&condition];
  if (matched.version != cells_.catalog().version()) {
    matched.items = items_matching(cells_.catalog(), condition, bindings);
    matched.version = depends_on_request(condition) ? std::nullopt : std::optional(cells_.catalog().version());
  }
  return matched.items;
}

bool Rules::may_pass(const Scenario& scenario, ItemId item) {
  return cells_.catalog().eligible(item) && (scenario.filter.is_empty() || depends_on_request(scenario.filter) ||
                                             matching(scenario.filter, {}).contains(item));
}

void Rules::restrict_to(std::span<const ItemId> items) {
  given_.reset(cells_.catalog().size());
  for (const ItemId item : items) given_.insert(item);
  eligibility_.restrict_to(given_);
}

void Rules::apply_request(const Request& request, const Bindings& bindings) {
  const Catalog& catalog = cells_.catalog();
  const auto known = [&catalog](std::span<const std::string> names) {
    std::vector<ItemId> items(names.size());
    std::ranges::transform(names, items.begin(), [&catalog](const std::string& name) { return catalog.find(name); });
    std::erase(items, kNoId);
    return items;
  };
  for (const ItemId item : known(request.filter.exclude)) eligibility_.exclude(item);
  if (request.candidates) restrict_to(known(*request.candidates));
  if (!request.filter.tag.empty()) {
    given_.reset(catalog.size());
    given_.insert_sorted(
        catalog.terms().items_with(TermIndex::kTags, canonical_text(request.filter.tag, AttributeValue::Type::kText)));
    eligibility_.restrict_to(given_);
  }
  if (request.filter.condition.empty()) return;
  try {
    const Condition condition = Condition::parse(request.filter.condition);
    for (const Operand::Kind kind : {Operand::Kind::kAttribute, Operand::Kind::kSeedAttribute}) {
      for (const Operand& operand : condition.operands(kind)) {
        if (const auto message = unknown_attribute(catalog, operand.name))
          throw RequestError(fmt::format("at column {}, {}", operand.column, *message));
      }
    }
    eligibility_.restrict_to(items_matching(catalog, condition, bindings));
  } catch (const RequestError& error) {
    throw RequestError(fmt::format("filter: {}", error.what()));
  }
}

void Rules::reset(const Question& question) {
  constexpr std::size_t kMostMatched = 32;
  const Catalog& catalog = cells_.catalog();
  const Scenario& scenario = *(scenario_ = &question.scenario);
  const Request* const request = question.request;
  eligibility_.reset(question.subject, scenario.allows_seen);
  if (matched_.size() > kMostMatched) matched_.clear();

  Item dormant;
  Bindings bindings{request != nullptr ? &request->filter.params : nullptr};
  if (!question.items.empty()) bindings.seed = &catalog[question.items.back()];
  if (request != nullptr && !request->items.empty()) bindings.seed = &catalog.peek(request->items.back(), dormant);
  for (const ItemId item : question.items) eligibility_.exclude(item);
  if (request != nullptr) apply_request(*request, bindings);
  if (!scenario.filter.is_empty()) eligibility_.restrict_to(matching(scenario.filter, bindings));
  if (scenario.rest_after > 0 && !question.user.empty()) {
    for (const std::string& name : cells_.resting_items(question.user, scenario)) {
      if (const ItemId item = catalog.find(name); item != kNoId) eligibility_.exclude(item);
    }
  }

  boosts_.clear();
  greatest_boost_ = 1;
  for (const Scenario::Boost& boost : scenario.boosts) {
    boosts_.emplace_back(&matching(boost.when, bindings), static_cast<float>(boost.by));
    greatest_boost_ *= std::max(1.0F, boosts_.back().second);
  }
  listed_.clear();
  pins_.clear();
  for (const Scenario::Pin& pin : scenario.pins) {
    const ItemId item = catalog.find(pin.item);
    if (item == kNoId || !eligibility_.allows(item)) continue;
    admit(item);
    pins_.emplace_back(pin.at - 1, item);
  }
}

float Rules::boosted(ItemId item, float score) const {
  for (const auto& [items, factor] : boosts_) {
    if (items->contains(item)) score = std::clamp(score < 0 ? score / factor : score * factor, -FLT_MAX, FLT_MAX);
  }
  return score;
}

void Rules::admit(ItemId item) {
  eligibility_.exclude(item);
  const TermIndex& index = cells_.catalog().terms();
  for (const auto& [attribute, most] : scenario_->at_most) {
    const FieldId field = index.find_field(attribute);
    std::optional<AttributeValue> value = field == kNoId ? std::nullopt : cells_.catalog()[item].attribute(attribute);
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
    // Scores do not rise down a list.
    const float score = picks.empty() ? 0 : picks[place == 0 ? 0 : place - 1].score;
    picks.insert(picks.begin() + place, {item, score, Reason::kPinned});
  }
  picks.resize(std::min(count, picks.size()));
}

}  // namespace freshet
