#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>
#include <span>

#include "engine/cells/books/statement.h"

namespace freshet {

// All that has been said about one user's orders. The lines follow from the statements alone, so they do not depend on
// the order of arrival, and each is booked on the statement that decides it.
class Ledger {
 public:
  // Told of each statement whose booking has changed.
  using Rebook = std::function<void(Statement& statement, const Booking& before)>;
  enum class Addition : std::uint8_t {
    kDuplicate,
    kNewLine,   // It is booked, and touches no other.
    kUnsettled  // Call `settle`.
  };

  std::span<const Statement> statements() const { return statements_; }  // By time, then arrival.
  // Among them are all lines that were placed from then on. Only their credit may be changed.
  std::span<Statement> statements_from(Time time);
  std::span<const Statement> statements_from(Time time) const;
  // The lines of the item that stand.
  std::vector<const Statement*> standing(std::string_view item) const;

  Addition add(Statement statement, const Rebook& rebook);
  // Removes and returns those that pass the test, still booked as they were. Call `settle` next.
  std::vector<Statement> take(const std::function<bool(const Statement&)>& test);
  void settle(bool orders_expire, const Rebook& rebook);
  // For a migration, in order of time.
  void append(Statement statement);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  std::size_t heap_size() const;

 private:
  // Spares a long ledger the searches that would find nothing.
  struct Index {
    boost::unordered_flat_set<std::uint64_t> hashes;  // Of identities, of items, and of the orders that returns name.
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
