#pragma once

#include "engine/cells/books/exposures.h"

namespace freshet {

// What an order line comes to, after its corrections and returns.
struct Booking {
  Time placed_at = 0;  // The time of the line's earliest statement.
  Money earned = 0;
  bool is_line = false;  // False for a return, and for a statement that another one about the same line overrules.
  bool stands = false;   // True while at least one unit has not been returned.

  bool operator==(const Booking&) const = default;
};

// What one event says about an order.
struct Statement {
  enum class Kind : std::uint8_t { kPurchase, kReturn, kWithdrawal };
  static constexpr std::uint64_t kNone = 0;

  static Statement of(const OwnedEvent& owned);
  // Returns an event from which `of` would make the same statement.
  Event as_event() const;

  // Whether the event had an order id. If it had a time but no order id, `order` is a hash of the time.
  bool names_order() const;
  // Returns a key that is equal for the lines that were bought together.
  std::uint64_t basket() const;
  // Returns a key that is equal for all statements about one line of a purchase or a return.
  std::uint64_t identity() const;
  // Returns the identity that a purchase with this statement's `order` and `line` has.
  std::uint64_t line_identity() const;
  // The quantity in thousandths, so that sums are exact. It is 0 if the event gave none.
  std::int64_t units() const;

  void write(ByteWriter& out) const;
  void read(ByteReader& in);

  Time time = 0;
  std::uint64_t order = kNone, line = kNone;  // Hashes of the order's and the line's ids.
  Source source = kOwnSource;
  Money value = 0;
  float quantity = 0;
  Currency currency;
  Kind kind = Kind::kPurchase;
  // Set once the click that earned `credit` may have been dropped, so that the credit stays.
  bool keeps_credit = false;
  ScenarioId credit = kNoScenario;
  Booking booking;
  std::string item;  // Empty for the return of a whole order.
};

inline constexpr std::int64_t kOneUnit = 1000;

}  // namespace freshet
