#pragma once

#include "engine/cells/books/ledger.h"

namespace freshet {

// Anonymous sums for the report. A tally is stored as its raw bytes.
struct Tally {
  __int128 revenue = 0;  // In the units of Money, but wide enough never to overflow.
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

// Impressions and clicks are counted under the empty currency.
using Tallies = std::map<Currency, Tally>;
void write_tallies(const Tallies& tallies, ByteWriter& out);
Tallies read_tallies(ByteReader& in);

// A user's first exposure to an experiment, among the events of one Source. It is kept after the impression expires.
struct ArmExposure {
  Time time = 0;
  Source source = kOwnSource;
  std::uint32_t experiment = 0, arm = kNoScenario;
};

// A user's membership of an experiment: the exposure that fixed their arm, and their totals since then.
struct Enrolment {
  ArmExposure first;
  Tallies tallies;
};

// All that the books hold about one user.
struct Customer {
  std::string name;  // Kept only while the ledger has statements, since their expiry can change the user's cells.
  Time expiry_check = kNever;  // The time of this record's entry in the expiry queue.
  Exposures impressions, clicks;
  Ledger ledger;
  std::vector<ArmExposure> arm_exposures;
  std::vector<Enrolment> enrolments;

  bool has_events() const { return impressions.size() + clicks.size() + ledger.statements().size() > 0; }

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return !has_events() && arm_exposures.empty(); }
  std::size_t heap_size() const;
};

}  // namespace freshet
