#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>
#include <span>

#include "engine/cells/books/statement.h"

namespace freshet {

// All the statements about one user's orders. The order lines are derived from the statements alone, so they do not
// depend on the order of arrival. Each line's Booking is held by the statement that decides what the line says.
class Ledger {
 public:
  // Called for each statement whose booking has changed.
  using Rebook = std::function<void(Statement& statement, const Booking& before)>;
  enum class Addition : std::uint8_t {
    kDuplicate,
    kNewLine,   // The statement is booked, and affects no other line.
    kUnsettled  // The caller must call `settle`.
  };

  std::span<const Statement> statements() const { return statements_; }  // Sorted by time, and then by arrival.
  // The statements from that time on, which include all lines placed since then. Callers may change only their credit.
  std::span<Statement> statements_from(Time time);
  std::span<const Statement> statements_from(Time time) const;
  // The item's order lines that have not been returned in full.
  std::vector<const Statement*> unreturned_lines(std::string_view item) const;

  Addition add(Statement statement, const Rebook& rebook);
  // Removes and returns the statements that pass the test, with their bookings unchanged. Call `settle` next.
  std::vector<Statement> take(const std::function<bool(const Statement&)>& test);
  void settle(bool orders_expire, const Rebook& rebook);
  // Adds a statement without settling it, for migrations. The calls must be in order of time.
  void append(Statement statement);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  std::size_t heap_size() const;

 private:
  // Lets a long ledger skip the searches that would find nothing.
  struct Index {
    // The hashes of the statements' identities, of their items, and of the orders that returns refer to.
    boost::unordered_flat_set<std::uint64_t> hashes;
    Time newest_return = kNever;

    void add(const Statement& statement);
  };

  bool is_duplicate(const Statement& statement) const;
  bool touches_others(const Statement& purchase) const;

  std::vector<Statement> statements_;
  std::unique_ptr<Index> index_;
  std::size_t name_bytes_ = 0;
};

}  // namespace freshet
