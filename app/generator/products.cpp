#include "app/generator/products.h"

#include <fmt/format.h>

#include <charconv>

#include "engine/base/random.h"

namespace freshet {
namespace {

constexpr std::array<std::string_view, kDepartments> kDepartmentNames = {"Coffee", "Kitchen", "Pets",
                                                                         "Garden", "Desk",    "Bath"};
// The numbers of brands and kinds are coprime, so every pair is used once before a series number is needed.
constexpr auto kBrands = std::to_array<std::string_view>({"Alder", "Brio", "Corvo", "Dune", "Ember"});

constexpr std::array<ProductFamily, kFamilies> kProductFamilies = {{
    {"Coffee Beans", 12, 14, 1, {"Dark", "Mild", "Decaf"}},
    {"Oat Milk", 3, 10, 0, {"Barista", "Plain", "Vanilla"}},
    {"Paper Filters", 4, 40, 0, {"Small", "Large", "Unbleached"}},
    {"Grinder", 55, 0, 0, {"Hand", "Electric", "Travel"}},
    {"Dripper", 22, 0, 2, {"Glass", "Ceramic", "Steel"}},
    {"Mug", 9, 0, 4, {"Blue", "White", "Enamel"}},
    {"Pasta", 3, 12, 1, {"Long", "Short", "Wholegrain"}},
    {"Tomato Sauce", 4, 14, 0, {"Basil", "Spicy", "Classic"}},
    {"Olive Oil", 11, 40, 0, {"Fruity", "Light", "Lemon"}},
    {"Frying Pan", 38, 0, 2, {"Iron", "Copper", "Nonstick"}},
    {"Knife", 45, 0, 5, {"Chef's", "Bread", "Paring"}},
    {"Cutting Board", 19, 0, 4, {"Oak", "Bamboo", "Slim"}},
    {"Dog Food", 24, 18, 1, {"Lamb", "Chicken", "Puppy"}},
    {"Dog Treats", 5, 14, 0, {"Crunchy", "Dental", "Salmon"}},
    {"Waste Bags", 4, 30, 1, {"Scented", "Paper", "Strong"}},
    {"Leash", 18, 0, 4, {"Leather", "Rope", "Reflective"}},
    {"Collar", 14, 0, 3, {"Red", "Padded", "Woven"}},
    {"Dog Bowl", 12, 0, 0, {"Steel", "Stoneware", "Folding"}},
    {"Seeds", 3, 25, 1, {"Herb", "Tomato", "Wildflower"}},
    {"Potting Soil", 8, 30, 2, {"Peat-free", "Cactus", "Fine"}},
    {"Plant Food", 7, 35, 1, {"Liquid", "Slow", "Organic"}},
    {"Plant Pot", 13, 0, 1, {"Clay", "Glazed", "Hanging"}},
    {"Shears", 26, 0, 5, {"Rose", "Hedge", "Pocket"}},
    {"Gloves", 9, 0, 4, {"Canvas", "Thornproof", "Winter"}},
    {"Notebook", 8, 25, 1, {"Ruled", "Dotted", "Blank"}},
    {"Ink", 6, 30, 0, {"Black", "Blue", "Green"}},
    {"Light Bulb", 5, 60, 4, {"Warm", "Daylight", "Dimmable"}},
    {"Fountain Pen", 34, 0, 1, {"Fine", "Broad", "Brass"}},
    {"Desk Lamp", 48, 0, 2, {"Clamp", "Arc", "Cordless"}},
    {"Pen Case", 15, 0, 3, {"Felt", "Cork", "Zipped"}},
    {"Shampoo", 7, 25, 1, {"Mint", "Gentle", "Citrus"}},
    {"Conditioner", 7, 30, 0, {"Argan", "Light", "Repair"}},
    {"Razor Blades", 9, 30, 0, {"Classic", "Sensitive", "Platinum"}},
    {"Razor", 28, 0, 2, {"Safety", "Travel", "Walnut"}},
    {"Towel", 21, 0, 5, {"Linen", "Waffle", "Striped"}},
    {"Bath Mat", 24, 0, 4, {"Cotton", "Round", "Teak"}},
}};

}  // namespace

std::string department_name(std::size_t department) { return std::string(kDepartmentNames[department]); }

const ProductFamily& family_of_product(std::size_t product) { return kProductFamilies[product % kFamilies]; }

std::string product_id(std::size_t product) { return fmt::format("p{}", product + 1); }

std::optional<std::size_t> product_with_id(std::string_view id) {
  std::size_t number = 0;
  if (id.starts_with('p')) std::from_chars(id.data() + 1, id.data() + id.size(), number);
  return number > 0 && product_id(number - 1) == id ? std::optional(number - 1) : std::nullopt;
}

Money product_price(std::size_t product) {
  const double halves = 2 * family_of_product(product).price * (0.7 + 0.8 * Random{product}.unit());
  return static_cast<Money>(halves) * kMoneyUnit / 2;
}

int product_stock(std::size_t product) { return std::max(0, static_cast<int>(Random{~product}.below(100)) - 5); }

Event describe_product(std::size_t product) {
  const ProductFamily& family = family_of_product(product);
  const std::size_t place = product / kFamilies, series = place / (kBrands.size() * family.kinds.size());
  const std::size_t department = product % kFamilies / kFamiliesOfADepartment;
  const std::string brand(kBrands[(place + department) % kBrands.size()]);
  std::vector<std::string> countries = {"DE", "FR"};
  if (place % 4 != 3) countries.emplace_back("US");

  ItemDetails details{.title = fmt::format("{} {} {}{}", brand, family.kinds[place % family.kinds.size()], family.name,
                                           series == 0 ? "" : fmt::format(" No. {}", series + 1)),
                      .tags = std::vector<std::string>{family.lasts_days > 0 ? "supplies" : "equipment"}};
  details.attributes = {{"department", AttributeValue::text(department_name(department))},
                        {"family", AttributeValue::text(std::string(family.name))},
                        {"brand", AttributeValue::text(brand)},
                        {"price", AttributeValue::number(static_cast<double>(product_price(product)) / kMoneyUnit)},
                        {"stock", AttributeValue::number(product_stock(product))},
                        {"ships_to", AttributeValue::list(std::move(countries))}};
  return {.action = Action::kDescribeItem,
          .item = product_id(product),
          .details = std::make_shared<ItemDetails>(std::move(details))};
}

}  // namespace freshet
