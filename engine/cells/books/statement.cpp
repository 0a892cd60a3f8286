#include "engine/cells/books/statement.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "engine/base/random.h"
#include "engine/base/stable_hash.h"

namespace freshet {
namespace {

// Only the hash of an order's or a line's id is stored. An export writes it with this prefix, so that reading the
// export back gives the same hash.
constexpr std::string_view kHashPrefix = "hash:";

std::uint64_t hash_of_name(std::string_view name) {
  if (name.empty()) return Statement::kNone;
  std::uint64_t hash = stable_hash(name);
  if (name.starts_with(kHashPrefix) && name.size() == kHashPrefix.size() + 16)
    std::from_chars(name.data() + kHashPrefix.size(), name.data() + name.size(), hash, 16);
  return hash;
}

std::string name_of_hash(std::uint64_t hash) {
  return hash == Statement::kNone ? "" : fmt::format("{}{:016x}", kHashPrefix, hash);
}

std::uint64_t order_at(Time time) { return Random{static_cast<std::uint64_t>(time)}.next(); }

template <class... Parts>
std::uint64_t hash_of_parts(Parts... parts) {
  std::uint64_t hash = 0;
  ((hash = Random{hash ^ static_cast<std::uint64_t>(parts)}.next()), ...);
  return hash;
}

}  // namespace

Statement Statement::of(const OwnedEvent& owned) {
  const Event& event = owned.event;
  return {.time = owned.time,
          .order = event.order.empty() && event.time ? order_at(owned.time) : hash_of_name(event.order),
          .line = hash_of_name(event.line),
          .source = owned.owner.source,
          .value = event.value,
          .quantity = event.quantity,
          .currency = event.currency,
          .kind = event.action == Action::kInteract ? Kind::kPurchase
                  : event.action == Action::kReturn ? Kind::kReturn
                                                    : Kind::kWithdrawal,
          .item = event.item};
}

Event Statement::as_event() const {
  return {.action = kind == Kind::kPurchase ? Action::kInteract
                    : kind == Kind::kReturn ? Action::kReturn
                                            : Action::kDeleteCell,
          .item = item,
          .type = kind == Kind::kPurchase ? "purchase" : "",
          .time = time,
          .order = name_of_hash(order),
          .quantity = quantity,
          .value = value,
          .currency = currency,
          .line = name_of_hash(line)};
}

bool Statement::names_order() const { return order != kNone && order != order_at(time); }

std::uint64_t Statement::basket() const { return order == order_at(time) ? order_at(booking.placed_at) : order; }

std::uint64_t Statement::line_identity() const { return hash_of_parts(1, names_order() ? order : kNone, line); }

std::uint64_t Statement::identity() const {
  // One refund may list several items under its id, whereas a purchase's line may be changed to another item.
  if (line != kNone) return kind == Kind::kReturn ? hash_of_parts(line_identity(), stable_hash(item)) : line_identity();
  if (kind == Kind::kReturn) return hash_of_parts(2, order, stable_hash(item), units(), value, time);
  return hash_of_parts(3, order == kNone ? order_at(time) : order, stable_hash(item), quantity > 0 ? units() : kOneUnit,
                       value);
}

std::int64_t Statement::units() const {
  return quantity > 0 ? std::max<std::int64_t>(1, std::llround(static_cast<double>(quantity) * kOneUnit)) : 0;
}

void Statement::write(ByteWriter& out) const {
  std::apply([&out](const auto&... field) { (out.put(field), ...); },
             std::tie(time, order, line, source, value, quantity, currency, kind, keeps_credit, credit,
                      booking.placed_at, booking.earned, booking.is_line, booking.stands));
  out.put_all(item);
}

void Statement::read(ByteReader& in) {
  std::apply([&in](auto&... field) { (in.get(field), ...); },
             std::tie(time, order, line, source, value, quantity, currency, kind, keeps_credit, credit,
                      booking.placed_at, booking.earned, booking.is_line, booking.stands));
  in.get_all(item);
}

}  // namespace freshet
