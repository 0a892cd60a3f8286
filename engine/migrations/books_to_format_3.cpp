#include "engine/migrations/books_to_format_3.h"

#include "engine/cells/baskets.h"
#include "engine/cells/books/customer.h"
#include "engine/cells/identity/logins.h"
#include "engine/cells/users.h"
#include "engine/migrations/format_2_records.h"
#include "engine/migrations/stored_records.h"

namespace freshet {
namespace {

template <class Record, class Key, class Edit>
void edit_optional(StoredRecords& records, TableTag tag, Key key, const Edit& change) {
  records.edit<Record>(OptionalTable<Key, Record>::records_tag(tag), key, change);
  records.store().stage(prefix_of(OptionalTable<Key, Record>::flag_tag(tag)), "\1");
}

// The daily totals need no change: their old layout now means totals without a currency.
std::vector<std::string> migrate_scenario_totals(Store& store) {
  constexpr std::size_t kArmBytes = sizeof(ScenarioId) + sizeof(Tally) + 3 * sizeof(__int128);
  std::vector<std::string> experiments;
  std::string bytes;
  if (!store.get(prefix_of(TableTag::kScenarioTotals), bytes)) return experiments;
  ByteReader in(bytes);
  ByteWriter out;
  in.get<bool>();
  in.get<std::uint32_t>();
  for (std::size_t number = 0, count = in.get<std::size_t>(); number < count; ++number) {
    const std::string_view name = in.get_text();
    const auto total = in.get<Tally>();
    if (number == kNoScenario) continue;
    out.put_all(name);
    write_tallies({{Currency(), total}}, out);
  }
  while (!in.done()) {
    experiments.emplace_back(in.get_text());
    in.get_text();
    in.get<std::uint32_t>();
    in.get<Time>();
    for (auto arms = in.get<std::size_t>(); arms > 0; --arms) in.get<std::array<char, kArmBytes>>();
  }
  store.stage(prefix_of(TableTag::kScenarioTotals), out.bytes());
  return experiments;
}

void migrate_exposures(StoredRecords& records) {
  records.for_each<NameDigest>(format_2::kExposures, [&](const NameDigest& user, ByteReader& in) {
    in.get<Time>();
    const Time forgotten_until = in.get<Time>();
    std::vector<format_2::Exposure> entries;
    in.get_all(entries);
    const std::string_view names = in.get_text();
    edit_optional<Customer>(records, TableTag::kCustomers, user, [&](Customer& customer) {
      customer.impressions.forgotten_until = customer.clicks.forgotten_until = forgotten_until;
      for (const format_2::Exposure& old : entries) {
        (old.is_click ? customer.clicks : customer.impressions)
            .add({.time = old.time,
                  .item = names.substr(old.name_at, old.name_last + 1),
                  .scenario = old.scenario,
                  .is_counted = true});
      }
    });
  });
}

// A state written before orders existed has a purchase only as a fact in its cell, so create order lines from those.
void take_purchases_from_cells(StoredRecords& records) {
  const auto& kinds = records.kind_names();
  const auto purchase = static_cast<std::size_t>(std::ranges::find(kinds, "purchase") - kinds.begin());
  records.for_each<UserId>(TableTag::kUsers, [&](UserId number, ByteReader& in) {
    if (std::string bytes; records.store().get(table_key(format_2::kPurchases, number), bytes)) return;
    User user;
    user.read(in);
    std::vector<format_2::OrderLine> lines;
    for (const Fact& fact : user.history.all_facts()) {
      if (fact.kind == purchase) lines.push_back({.time = fact.time, .item = fact.id});
    }
    if (lines.empty()) return;
    std::ranges::stable_sort(lines, {}, &format_2::OrderLine::time);
    using Lines = VectorRecord<format_2::OrderLine>;
    records.edit<Lines>(format_2::kPurchases, number, [&](Lines& stored) { stored.values = lines; });
  });
}

// Books each line the way format 2 counted it. The rebuild that follows applies the current rules to the ledger, and
// corrects the totals where an order was counted twice.
void migrate_orders(StoredRecords& records) {
  records.for_each<UserId>(format_2::kPurchases, [&](UserId user, ByteReader& in) {
    std::vector<format_2::OrderLine> lines;
    in.get_all(lines);
    const std::string name = records.name_of(TableTag::kUsers, user);
    Baskets::Lines basket;
    edit_optional<Customer>(records, TableTag::kCustomers, records.digest(name), [&](Customer& customer) {
      customer.name = name;
      for (const format_2::OrderLine& old : lines) {
        const bool stands = !old.is_return && !old.is_returned;
        customer.ledger.append(
            {.time = old.time,
             .order = old.order,
             .value = old.value,
             .quantity = old.quantity,
             .kind = old.is_return ? Statement::Kind::kReturn : Statement::Kind::kPurchase,
             .keeps_credit = true,
             .credit = old.credit,
             .booking = old.is_return ? Booking() : Booking{old.time, stands ? old.value : 0, true, stands},
             .item = records.name_of(TableTag::kItems, old.item)});
        if (stands) basket.values.push_back({old.time, old.order, old.item});
      }
    });
    edit_optional<Baskets::Lines>(records, TableTag::kBaskets, user, [&](Baskets::Lines& stored) { stored = basket; });
  });
}

// In format 2, an alias's record listed its accounts, with the first and last time of each run of logins, and an
// account's record listed its aliases. Events that have already moved to an account stay there, because format 2 did
// not record which alias they came from.
void migrate_logins(StoredRecords& records) {
  struct Run {
    std::string party;
    Time first, last;
  };
  const auto runs_in = [](ByteReader& in) {
    std::vector<Run> runs;
    while (!in.done()) runs.push_back({std::string(in.get_text()), in.get<Time>(), in.get<Time>()});
    return runs;
  };
  const auto add_login = [&records](const NameDigest& key, Logins::Alias& alias, const Run& run) {
    const NameDigest account = run.party.empty() ? NameDigest() : records.digest(run.party);
    auto link = std::ranges::find(alias.accounts, account, &Logins::Link::account);
    if (link == alias.accounts.end()) link = alias.accounts.insert(link, {account});
    if (!run.party.empty() && std::exchange(link->is_mutual, 1) == 0) {
      edit_optional<Logins::Account>(records, TableTag::kAccounts, account, [&](Logins::Account& own) {
        own.name = run.party;
        own.aliases.push_back(key);
      });
    }
    const auto place = static_cast<std::uint32_t>(link - alias.accounts.begin());
    if (run.first < run.last) alias.logins.push_back({run.first, place, run.party.empty() ? 1U : 0U});
    alias.logins.push_back({run.last, place, run.party.empty() ? 1U : 0U});
  };
  records.for_each<NameDigest>(format_2::kLogins, [&](const NameDigest& key, ByteReader& in) {
    const std::vector<Run> runs = runs_in(in);
    if (runs.empty() || runs[0].party.starts_with(kAliasPrefix)) return;
    edit_optional<Logins::Alias>(records, TableTag::kAliases, key, [&](Logins::Alias& alias) {
      for (const Run& run : runs) add_login(key, alias, run);
      std::ranges::stable_sort(alias.logins, {}, &Logins::Login::time);
    });
  });
  records.for_each<NameDigest>(format_2::kLogins, [&](const NameDigest&, ByteReader& in) {
    for (const Run& run : runs_in(in)) {
      if (!run.party.starts_with(kAliasPrefix)) continue;
      edit_optional<Logins::Alias>(records, TableTag::kAliases, records.digest(run.party),
                                   [&run](Logins::Alias& alias) { alias.name = run.party; });
    }
  });
}

}  // namespace

std::vector<std::string> books_to_format_3(Store& store) {
  StoredRecords records(store);
  migrate_exposures(records);
  take_purchases_from_cells(records);
  migrate_orders(records);
  migrate_logins(records);
  for (const TableTag tag : {format_2::kExposures, format_2::kLogins, format_2::kOrdersMeta, format_2::kPurchases})
    Tables(store).discard_stored(tag);
  return migrate_scenario_totals(store);
}

}  // namespace freshet
