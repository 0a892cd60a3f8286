#include "engine/cells/books/ledger.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/base/stable_hash.h"
#include "engine/cells/books/settlement.h"

namespace freshet {
namespace {

constexpr std::size_t kFewestIndexedStatements = 32;

}  // namespace

void Ledger::Index::add(const Statement& statement) {
  hashes.insert({statement.identity(), stable_hash(statement.item)});
  if (statement.kind != Statement::Kind::kReturn) return;
  hashes.insert(~statement.order);
  newest_return = std::max(newest_return, statement.time);
}

std::span<Statement> Ledger::statements_from(Time time) {
  return {std::ranges::lower_bound(statements_, time, {}, &Statement::time), statements_.end()};
}

std::span<const Statement> Ledger::statements_from(Time time) const {
  return {std::ranges::lower_bound(statements_, time, {}, &Statement::time), statements_.end()};
}

std::vector<const Statement*> Ledger::unreturned_lines(std::string_view item) const {
  std::vector<const Statement*> lines;
  if (index_ && !index_->hashes.contains(stable_hash(item))) return lines;
  for (const Statement& statement : statements_) {
    if (statement.booking.stands && statement.item == item) lines.push_back(&statement);
  }
  return lines;
}

bool Ledger::is_duplicate(const Statement& statement) const {
  const std::uint64_t identity = statement.identity();
  if (index_ && !index_->hashes.contains(identity)) return false;
  const auto first = std::ranges::lower_bound(statements_, statement.time, {}, &Statement::time);
  for (auto old = std::ranges::upper_bound(statements_, statement.time, {}, &Statement::time); old != first;) {
    --old;
    // In a log without times, a purchase that follows a return of the same item is a new one, and so is the next
    // return.
    if (statement.order == Statement::kNone && old->item == statement.item && old->kind != statement.kind) return false;
    if (old->source != statement.source || old->identity() != identity) continue;
    return std::tie(old->kind, old->item, old->quantity, old->value, old->currency) ==
           std::tie(statement.kind, statement.item, statement.quantity, statement.value, statement.currency);
  }
  return false;
}

bool Ledger::touches_others(const Statement& purchase) const {
  const std::uint64_t identity = purchase.identity();
  if (index_) {
    return index_->hashes.contains(identity) || index_->hashes.contains(~purchase.order) ||
           index_->newest_return > purchase.time;
  }
  return std::ranges::any_of(statements_, [&](const Statement& old) {
    if (old.kind == Statement::Kind::kReturn) return old.time > purchase.time || old.order == purchase.order;
    return (old.line != Statement::kNone || old.item == purchase.item) && old.identity() == identity;
  });
}

Ledger::Addition Ledger::add(Statement statement, const Rebook& rebook) {
  if (!index_ && statements_.size() >= kFewestIndexedStatements) {
    index_ = std::make_unique<Index>();
    for (const Statement& old : statements_) index_->add(old);
  }
  if (is_duplicate(statement)) return Addition::kDuplicate;
  const bool is_new_line = statement.kind == Statement::Kind::kPurchase && !touches_others(statement);
  statement.booking = is_new_line ? Booking{statement.time, statement.value, true, true} : Booking();
  if (index_) index_->add(statement);
  name_bytes_ += heap_bytes(statement.item);
  reserve_one_more(statements_);
  const auto place = std::ranges::upper_bound(statements_, statement.time, {}, &Statement::time);
  Statement& added = *statements_.insert(place, std::move(statement));
  if (!is_new_line) return Addition::kUnsettled;
  rebook(added, {});
  return Addition::kNewLine;
}

std::vector<Statement> Ledger::take(const std::function<bool(const Statement&)>& test) {
  std::vector<Statement> taken, kept;
  name_bytes_ = 0;
  for (Statement& statement : statements_) (test(statement) ? taken : kept).push_back(std::move(statement));
  statements_.clear();
  if (kept.empty()) statements_.shrink_to_fit();
  index_.reset();
  boost::unordered_flat_map<std::uint64_t, ScenarioId> credits;
  for (const Statement& line : taken) {
    if (line.booking.is_line && line.keeps_credit) credits[line.identity()] = line.credit;
  }
  for (Statement& statement : kept) {
    // If a line's booked statement was removed, another statement of that line inherits its credit.
    if (!credits.empty() && !statement.booking.is_line && credits.contains(statement.identity())) {
      statement.credit = credits.at(statement.identity());
      statement.keeps_credit = true;
    }
    append(std::move(statement));
  }
  return taken;
}

void Ledger::settle(bool orders_expire, const Rebook& rebook) {
  const std::vector<SettledStatement> settled = settle_statements(statements_, orders_expire);
  for (std::size_t at = 0; at < settled.size(); ++at) {
    if (!settled[at].booking.is_line || settled[at].former == at) continue;
    statements_[at].credit = statements_[settled[at].former].credit;
    statements_[at].keeps_credit = statements_[settled[at].former].keeps_credit;
  }
  for (std::size_t at = 0; at < settled.size(); ++at) {
    Statement& statement = statements_[at];
    if (statement.booking != settled[at].booking)
      rebook(statement, std::exchange(statement.booking, settled[at].booking));
  }
}

void Ledger::append(Statement statement) {
  name_bytes_ += heap_bytes(statement.item);
  statements_.push_back(std::move(statement));
}

void Ledger::write(ByteWriter& out) const {
  out.put(static_cast<std::uint32_t>(statements_.size()));
  for (const Statement& statement : statements_) statement.write(out);
}

void Ledger::read(ByteReader& in) {
  for (auto left = in.get<std::uint32_t>(); left > 0; --left) {
    Statement statement;
    statement.read(in);
    reserve_one_more(statements_);
    append(std::move(statement));
  }
}

std::size_t Ledger::heap_size() const {
  return heap_bytes(statements_) + name_bytes_ + (index_ ? sizeof(Index) + 9 * index_->hashes.bucket_count() : 0);
}

}  // namespace freshet
