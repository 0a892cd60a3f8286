#pragma once

#include "engine/cells/books/exposures.h"

namespace freshet {

// What an order's line comes to, after its restatements and its returns.
struct Booking {
  Time placed_at = 0;  // Of its earliest statement.
  Money earned = 0;
  bool is_line = false;  // False for a return, and for a statement that another of its line overrules.
  bool stands = false;   // A unit of it is left.

  bool operator==(const Booking&) const = default;
};

// What one event says about an order.
struct Statement {
  enum class Kind : std::uint8_t { kPurchase, kReturn, kWithdrawal };
  static constexpr std::uint64_t kNone = 0;

  static Statement of(const OwnedEvent& owned);
  // An event that `of` reads as the same statement.
  Event as_event() const;

  // Without a name, the time stands in for the order, if the event gave one.
  bool names_order() const;
  // Which purchases were made together with this line.
  std::uint64_t basket() const;
  // Equal for all that is said about one line of a purchase or a return.
  std::uint64_t identity() const;
  // That of the purchase with its `line`.
  std::uint64_t line_identity() const;
  // In thousandths, so that sums are exact; 0 if none were given.
  std::int64_t units() const;

  void write(ByteWriter& out) const;
  void read(ByteReader& in);

  Time time = 0;
  std::uint64_t order = kNone, line = kNone;  // Hashes of their names.
  Source source = kOwnSource;
  Money value = 0;
  float quantity = 0;
  Currency currency;
  Kind kind = Kind::kPurchase;
  bool keeps_credit = false;  // The click that earned the credit may have been forgotten.
  ScenarioId credit = kNoScenario;
  Booking booking;
  std::string item;  // Empty for the return of a whole order.
};

inline constexpr std::int64_t kOneUnit = 1000;

}  // namespace freshet
