#include "engine/cells/books/settlement.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/base/stable_hash.h"

namespace freshet {
namespace {

constexpr std::size_t kNoLine = SIZE_MAX;

// The working state of one line of a purchase or a return.
struct OpenLine {
  const Statement* deciding = nullptr;
  std::size_t former = kNoLine;
  Time placed_at = 0;
  bool is_withdrawn = false;
  std::int64_t units = 0, units_left = 0;
  Money worth_left = 0;
  std::size_t before_in_order = kNoLine, before_of_item = kNoLine;
};

// Returns the part of the amount from `from` / `whole` to `to` / `whole`. Consecutive parts add up with no rounding
// error.
Money part_of(Money amount, __int128 from, __int128 to, __int128 whole) {
  const auto until = [=](__int128 mark) {
    return static_cast<Money>(
        static_cast<long double>(amount) * static_cast<long double>(mark) / static_cast<long double>(whole) + 0.5L);
  };
  return (to == whole ? amount : until(to)) - (from == whole ? amount : until(from));
}

class Settlement {
 public:
  Settlement(std::span<const Statement> statements, bool orders_expire)
      : statements_(statements), orders_expire_(orders_expire) {
    join_statements();
    for (std::size_t at = 0; at < lines_.size(); ++at) open_purchase(at);
    for (std::size_t at = 0; at < lines_.size(); ++at) {
      OpenLine& line = lines_[at];
      if (line.is_withdrawn) continue;
      if (line.deciding->kind == Statement::Kind::kReturn) {
        take_back(*line.deciding);
      } else {
        line.before_of_item = chain(last_of_item_, stable_hash(line.deciding->item), at);
      }
    }
  }

  std::vector<SettledStatement> result() const {
    std::vector<SettledStatement> settled(statements_.size());
    for (const OpenLine& line : lines_) {
      if (line.is_withdrawn || line.deciding->kind != Statement::Kind::kPurchase) continue;
      const auto at = static_cast<std::size_t>(line.deciding - statements_.data());
      settled[at] = {{line.placed_at, line.worth_left, true, line.units_left > 0},
                     line.former == kNoLine ? at : line.former};
    }
    return settled;
  }

 private:
  using Chains = boost::unordered_flat_map<std::uint64_t, std::size_t>;
  struct Taken {
    OpenLine* line;
    std::int64_t units;
    Money share;
  };

  static std::size_t chain(Chains& chains, std::uint64_t key, std::size_t line) {
    return std::exchange(chains.try_emplace(key, kNoLine).first->second, line);
  }
  static std::size_t last_in(const Chains& chains, std::uint64_t key) {
    const auto found = chains.find(key);
    return found == chains.end() ? kNoLine : found->second;
  }

  void join_statements() {
    Chains by_identity(statements_.size());
    boost::unordered_flat_map<std::uint64_t, const Statement*> withdrawals;
    for (std::size_t at = 0; at < statements_.size(); ++at) {
      const Statement& statement = statements_[at];
      if (statement.kind == Statement::Kind::kWithdrawal) {
        withdrawals[statement.line_identity()] = &statement;
        continue;
      }
      // A statement with no order, time or line id is always a line of its own. Ledger::add has dropped its duplicates.
      const bool is_apart = statement.order == Statement::kNone && statement.line == Statement::kNone;
      const std::size_t place =
          is_apart ? lines_.size() : by_identity.try_emplace(statement.identity(), lines_.size()).first->second;
      if (place == lines_.size()) lines_.push_back({.deciding = &statement, .placed_at = statement.time});
      if (statement.line != Statement::kNone) lines_[place].deciding = &statement;
      if (statement.booking.is_line) lines_[place].former = at;
    }
    for (OpenLine& line : lines_) {
      if (withdrawals.empty() || line.deciding->line == Statement::kNone) continue;
      const auto found = withdrawals.find(line.deciding->line_identity());
      line.is_withdrawn = found != withdrawals.end() && found->second > line.deciding;
    }
  }

  void open_purchase(std::size_t at) {
    OpenLine& line = lines_[at];
    const Statement& purchase = *line.deciding;
    if (purchase.kind != Statement::Kind::kPurchase) return;
    if (purchase.names_order()) line.before_in_order = chain(last_in_order_, purchase.order, at);
    if (line.is_withdrawn) return;
    line.units = line.units_left = purchase.quantity > 0 ? purchase.units() : kOneUnit;
    line.worth_left = purchase.value;
  }

  // Collects in `found_` the lines that the return may take from, newest first.
  void find_lines_for(const Statement& returned) {
    found_.clear();
    const std::size_t in_order = returned.names_order() ? last_in(last_in_order_, returned.order) : kNoLine;
    for (std::size_t at = in_order; at != kNoLine; at = lines_[at].before_in_order) {
      if (returned.item.empty() || lines_[at].deciding->item == returned.item) found_.push_back(&lines_[at]);
    }
    if (in_order != kNoLine || returned.item.empty() || (returned.names_order() && orders_expire_)) return;
    for (std::size_t at = last_in(last_of_item_, stable_hash(returned.item)); at != kNoLine;
         at = lines_[at].before_of_item) {
      if (lines_[at].units_left == 0) continue;
      // A return without a quantity takes the item's units from just one order, the newest.
      const std::uint64_t order = lines_[at].deciding->order;
      if (returned.units() > 0 || found_.empty() || (order != Statement::kNone && order == found_[0]->deciding->order))
        found_.push_back(&lines_[at]);
    }
  }

  void take_back(const Statement& returned) {
    find_lines_for(returned);
    const bool has_value =
        returned.value > 0 && std::ranges::all_of(found_, [&returned](const OpenLine* line) {
          const Currency paid_in = line->deciding->currency;
          return !paid_in.is_given() || !returned.currency.is_given() || paid_in == returned.currency;
        });
    if (returned.item.empty()) return take_from_order(has_value ? returned.value : INT64_MAX);

    const std::int64_t wanted = returned.units() > 0 ? returned.units() : INT64_MAX;
    std::int64_t units = 0;
    taken_.clear();
    for (OpenLine* line : found_) {
      const std::int64_t here = std::min(line->units_left, wanted - units), gone = line->units - line->units_left;
      if (here == 0) continue;
      taken_.push_back({line, here, part_of(line->deciding->value, gone, gone + here, line->units)});
      units += here;
    }
    // If more units are returned than were bought, the refund for the extra units is ignored.
    if (has_value) share_out(returned.units() > 0 ? part_of(returned.value, 0, units, wanted) : returned.value);
    take();
  }

  // A refund of less than the order is worth takes back only money and no units, like a discount after the sale.
  void take_from_order(Money value) {
    __int128 worth = 0;
    for (const OpenLine* line : found_) worth += line->worth_left;
    const bool is_whole = value >= worth || value == INT64_MAX;
    taken_.clear();
    for (OpenLine* line : found_) taken_.push_back({line, is_whole ? line->units_left : 0, line->worth_left});
    if (!is_whole) share_out(value);
    take();
  }

  // Scales the shares so that they add up to the value.
  void share_out(Money value) {
    __int128 whole = 0, mark = 0;
    for (const Taken& each : taken_) whole += each.share;
    if (whole == 0) return;
    for (Taken& each : taken_) {
      const __int128 from = std::exchange(mark, mark + each.share);
      each.share = part_of(value, from, mark, whole);
    }
  }

  void take() {
    for (const auto& [line, units, share] : taken_) {
      line->units_left -= units;
      line->worth_left -= std::min(share, line->worth_left);
    }
  }

  const std::span<const Statement> statements_;
  const bool orders_expire_;
  std::vector<OpenLine> lines_;  // In the order of their earliest statements.
  Chains last_in_order_, last_of_item_;
  std::vector<OpenLine*> found_;
  std::vector<Taken> taken_;
};

}  // namespace

std::vector<SettledStatement> settle_statements(std::span<const Statement> statements, bool orders_expire) {
  return Settlement(statements, orders_expire).result();
}

}  // namespace freshet
