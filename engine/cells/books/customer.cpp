#include "engine/cells/books/customer.h"

namespace freshet {

void Tally::add(const Tally& more, int sign) {
  revenue += sign * more.revenue;
  impressions += sign * more.impressions;
  clicks += sign * more.clicks;
  purchases += sign * more.purchases;
  users += sign * more.users;
}

void write_tallies(const Tallies& tallies, ByteWriter& out) {
  out.put(static_cast<std::uint32_t>(tallies.size()));
  for (const auto& [currency, tally] : tallies) {
    out.put(currency);
    out.put(tally);
  }
}

Tallies read_tallies(ByteReader& in) {
  Tallies tallies;
  for (auto left = in.get<std::uint32_t>(); left > 0; --left) in.get(tallies[in.get<Currency>()]);
  return tallies;
}

void Customer::write(ByteWriter& out) const {
  out.put_all(name);
  out.put(expiry_check);
  impressions.write(out);
  clicks.write(out);
  ledger.write(out);
  out.put_all(arm_exposures);
  for (const Enrolment& enrolment : enrolments) {
    out.put(enrolment.first);
    write_tallies(enrolment.tallies, out);
  }
}

void Customer::read(ByteReader& in) {
  in.get_all(name);
  in.get(expiry_check);
  impressions.read(in);
  clicks.read(in);
  ledger.read(in);
  in.get_all(arm_exposures);
  while (!in.done()) enrolments.push_back({in.get<ArmExposure>(), read_tallies(in)});
}

std::size_t Customer::heap_size() const {
  constexpr std::size_t kTallyBytes = 112;  // This includes the map's node.
  std::size_t bytes = heap_bytes(name) + impressions.heap_size() + clicks.heap_size() + ledger.heap_size() +
                      heap_bytes(arm_exposures) + heap_bytes(enrolments);
  for (const Enrolment& enrolment : enrolments) bytes += enrolment.tallies.size() * kTallyBytes;
  return bytes;
}

}  // namespace freshet
