#include "app/generator/shop.h"

#include <fmt/format.h>

#include <utility>

#include "app/generator/names.h"
#include "app/generator/products.h"
#include "app/generator/skew.h"

namespace freshet {

// Customers take no memory, because their habits are recomputed from the seed and their number.
class Shop::Visit {
 public:
  Visit(Shop& shop, Time start, const Widgets& widgets)
      : shop_(shop),
        random_(shop.random_),
        widgets_(widgets),
        time_(start),
        customer_(draw_skewed(random_, shop.options_.users, 1 + static_cast<double>(shop.options_.users) / 3)),
        user_(generated_user(customer_)) {
    Random taste = habit(kFamilies);
    departments_ = {taste.below(kDepartments), taste.below(kDepartments)};
    if (!happens(0.3)) return;
    cookie_ = fmt::format("c{:012x}", taste.next() >> 16);
    user_ = std::string(kAliasPrefix) + cookie_;
  }

  void make() {
    if (widgets_) context_ = usual_context();
    look_at_widget("home", {});
    if (widgets_ && happens(0.6)) {
      constexpr std::array kFurtherWidgets = {"again", "recent", "best_sellers", "category"};
      look_at_widget(kFurtherWidgets[random_.below(kFurtherWidgets.size())], {});
    }
    if (happens(0.6)) restock(some_department());
    if (cart_.empty() || happens(0.5)) browse(happens(0.8) ? some_department() : random_.below(kDepartments));
    if (cart_.empty()) return;
    look_at_widget("cart", cart_);
    if (happens(0.8)) check_out();
  }

 private:
  bool happens(double probability) { return random_.unit() < probability; }
  Random habit(std::size_t topic) const {
    return {Random{shop_.options_.seed + topic}.next() ^ Random{customer_}.next()};
  }
  // Most customers who favour a department live in one country, so that a first-time visitor's country is informative.
  std::shared_ptr<const AttributeValues> usual_context() const {
    constexpr std::array kCountries = {"DE", "FR", "GB", "US"};
    Random own = habit(kFamilies + 1);
    const std::size_t country = own.unit() < 0.7 ? departments_[0] % kCountries.size() : own.below(kCountries.size());
    return std::make_shared<const AttributeValues>(
        AttributeValues{{"country", AttributeValue::text(kCountries[country])},
                        {"device", AttributeValue::text(own.unit() < 0.6 ? "phone" : "desktop")}});
  }
  std::size_t some_department() { return departments_[happens(0.65) ? 0 : 1]; }

  // Draws a product of the family. If the shop is too small to have that family, it returns another product.
  std::size_t product_of(std::size_t family, Random& random) const {
    const std::size_t items = shop_.options_.items;
    if (family >= items) return family % items;
    return family + kFamilies * draw_skewed(random, (items - family + kFamilies - 1) / kFamilies, 3);
  }

  std::size_t usual_product(std::size_t family) const {
    Random own = habit(family);
    return product_of(family, own);
  }

  Event& plan(Event event, Time time) {
    event.user = user_;
    event.time = time;
    if (event.action == Action::kInteract || event.action == Action::kImpression) event.context = context_;
    return shop_.planned_.emplace(time, std::move(event))->second;
  }

  Event& act(const char* type, std::size_t product) {
    const Time pause = (5 + random_.below(40)) * kSecond;
    return plan({.item = product_id(product), .type = type}, std::exchange(time_, time_ + pause));
  }

  bool put_in_cart(std::size_t product) {
    if (product_stock(product) == 0 || std::ranges::count(cart_, product) > 0) return false;
    act("cart", product);
    cart_.push_back(product);
    return true;
  }

  void restock(std::size_t department) {
    for (std::size_t at = 0; at < kFamiliesOfADepartment; ++at) {
      const std::size_t family = department * kFamiliesOfADepartment + at;
      const int days = family_of_product(family).lasts_days;
      if (days > 0 && happens(8.0 / days))
        put_in_cart(happens(0.85) ? usual_product(family) : product_of(family, random_));
    }
  }

  void browse(std::size_t department) {
    const std::size_t first_family = department * kFamiliesOfADepartment;
    const std::size_t family = first_family + random_.below(kFamiliesOfADepartment);
    std::size_t product = 0;
    do {
      act("view", product = product_of(family, random_));
    } while (happens(0.6));
    look_at_widget("product_page", {product});
    if (!happens(0.4) || !put_in_cart(product) || !happens(0.6)) return;
    // The companion product is often of the same brand.
    const std::size_t other = first_family + family_of_product(family).companion,
                      matching = product / kFamilies * kFamilies + other;
    const std::size_t companion = matching < shop_.options_.items && happens(0.6) ? matching : usual_product(other);
    act("view", companion);
    put_in_cart(companion);
  }

  double appeal_of(std::size_t product) const {
    const std::size_t family = product % kFamilies;
    if (std::ranges::count(departments_, family / kFamiliesOfADepartment) == 0) return 0.01;
    return family_of_product(product).lasts_days > 0 && product == usual_product(family) ? 0.2 : 0.04;
  }

  void look_at_widget(const char* scenario, const std::vector<std::size_t>& products) {
    if (!widgets_) return;
    Request request{.scenario = scenario, .user = user_, .context = *context_};
    request.filter.params["department"] = AttributeValue::text(department_name(departments_[0]));
    request.filter.k = 6;  // As many as fit on a screen.
    std::ranges::transform(products, std::back_inserter(request.items), product_id);
    const List list = widgets_(request);
    for (std::uint16_t place = 0; const ListEntry& entry : list.entries)
      plan(
          {.action = Action::kImpression, .item = std::string(entry.id), .scenario = list.made_by, .position = ++place},
          time_);
    for (const ListEntry& entry : list.entries) {
      const std::optional<std::size_t> product = product_with_id(entry.id);
      if (!product || !happens(appeal_of(*product))) continue;
      act("view", *product).scenario = list.made_by;
      if (happens(0.5)) put_in_cart(*product);
    }
  }

  void check_out() {
    if (!cookie_.empty()) {
      user_ = generated_user(customer_);
      plan({.action = Action::kIdentify, .alias = cookie_}, time_);
      time_ += 20 * kSecond;
    }
    const std::string order = fmt::format("o{}", ++shop_.orders_);
    for (const std::size_t product : cart_) {
      const bool is_used_up = family_of_product(product).lasts_days > 0;
      const int quantity = is_used_up && happens(0.3) ? 2 : 1;
      plan({.item = product_id(product),
            .type = "purchase",
            .order = order,
            .quantity = static_cast<float>(quantity),
            .value = quantity * product_price(product)},
           time_);
      if (!is_used_up && happens(0.1))
        plan({.action = Action::kReturn, .item = product_id(product)}, time_ + (48 + random_.below(168)) * kHour);
    }
  }

  Shop& shop_;
  Random& random_;
  const Widgets& widgets_;
  Time time_;
  std::size_t customer_;
  std::string user_, cookie_;
  std::array<std::size_t, 2> departments_{};
  std::vector<std::size_t> cart_;
  std::shared_ptr<const AttributeValues> context_;  // Set only if there are widgets.
};

Shop::Shop(const GeneratorOptions& options) : options_(options), random_{options.seed} {
  if (options_.users == 0) options_.users = std::max<std::size_t>(10, options.events / 50);
  if (options_.items == 0)
    options_.items = std::max<std::size_t>(2 * kFamilies, std::lround(1.7 * std::sqrt(options.events)));
}

// Time advances with the number of records, and a new visit begins whenever no planned event is due.
void Shop::read(Batch& batch, std::size_t max_records) {
  batch.records = std::min<std::uint64_t>(max_records, options_.events - records_);
  batch.events.clear();
  while (batch.events.size() < batch.records) {
    const Time now = options_.time_of(records_);
    if (std::optional<Event> event = next_until(now)) {
      batch.events.push_back(std::move(*event));
      ++records_;
    } else {
      begin_visit(now);
    }
  }
}

std::vector<Event> Shop::catalogue() const {
  std::vector<Event> events(options_.items);
  for (std::size_t product = 0; product < events.size(); ++product) events[product] = describe_product(product);
  return events;
}

void Shop::begin_visit(Time start, const Widgets& widgets) { Visit(*this, start, widgets).make(); }

std::optional<Event> Shop::next_until(Time time) {
  if (planned_.empty() || planned_.begin()->first > time) return std::nullopt;
  return std::move(planned_.extract(planned_.begin()).mapped());
}

}  // namespace freshet
