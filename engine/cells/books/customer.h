#pragma once

#include "engine/cells/books/ledger.h"

namespace freshet {

// Sums that name nobody. It is stored as its bytes, and money has no overflow.
struct Tally {
  __int128 revenue = 0;  // As Money.
  std::int64_t impressions = 0, clicks = 0, purchases = 0, users = 0;

  static Tally of(const Booking& booking, int sign) {
    return {.revenue = __int128{sign} * booking.earned, .purchases = booking.stands ? sign : 0};
  }
  void add(const Tally& more, int sign = +1);
  bool operator==(const Tally&) const = default;

  void write(ByteWriter& out) const { out.put(*this); }
  void read(ByteReader& in) { in.get(*this); }
  bool empty() const { return *this == Tally(); }
  std::size_t heap_size() const { return 0; }
};

// Impressions and clicks lie under no currency.
using Tallies = std::map<Currency, Tally>;
void write_tallies(const Tallies& tallies, ByteWriter& out);
Tallies read_tallies(ByteReader& in);

// The first time that a user met an experiment, among the events of one source. It outlasts the impression.
struct Meeting {
  Time time = 0;
  Source source = kOwnSource;
  std::uint32_t experiment = 0, arm = kNoScenario;
};

// A user's part in an experiment.
struct Enrolment {
  Meeting first;
  Tallies tallies;
};

// All that the books hold of one user.
struct Customer {
  std::string name;            // Only while the ledger has statements, since their expiry can change the user's cells.
  Time expiry_check = kNever;  // The time under which the expiry queue has this record.
  Exposures impressions, clicks;
  Ledger ledger;
  std::vector<Meeting> meetings;
  std::vector<Enrolment> enrolments;

  bool has_events() const { return impressions.size() + clicks.size() + ledger.statements().size() > 0; }

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return !has_events() && meetings.empty(); }
  std::size_t heap_size() const;
};

}  // namespace freshet
