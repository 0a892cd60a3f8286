#include "app/evaluation/list_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <cmath>

#include "app/messages/progress.h"
#include "app/messages/table.h"
#include "connectors/formats/json_text.h"

namespace freshet::evaluation {
namespace {

using Entries = std::vector<KeptEntry>;

std::vector<std::string> ids_missing_from(const Entries& other, const Entries& entries) {
  std::set<std::string_view> present;
  for (const KeptEntry& entry : other) present.insert(entry.id);
  std::vector<std::string> missing;
  for (const KeptEntry& entry : entries) {
    if (!present.contains(entry.id)) missing.push_back(entry.id);
  }
  return missing;
}

// Allows a tolerance, because files hold rounded scores and states hold exact ones.
bool same_score(const KeptEntry& a, const KeptEntry& b) {
  return std::abs(a.score - b.score) <= 1e-6 * std::max(1.0, std::abs(a.score));
}

ListChange change_between(const ListKey& key, const Entries& a, const Entries& b) {
  if (std::ranges::equal(a, b, {}, &KeptEntry::id, &KeptEntry::id))
    return {key, std::ranges::equal(a, b, same_score) ? Change::kSame : Change::kRescored};
  ListChange change{key, Change::kReordered, 1, ids_missing_from(b, a), ids_missing_from(a, b)};
  if (!change.removed.empty() || !change.added.empty()) change.change = Change::kChanged;
  change.overlap =
      static_cast<double>(a.size() - change.removed.size()) / static_cast<double>(std::max(a.size(), b.size()));
  return change;
}

bool is_larger_change(const ListChange& left, const ListChange& right) {
  const auto order = [](const ListChange& each) {
    return std::tuple(each.change != Change::kChanged, each.overlap, each.change == Change::kRescored,
                      -std::ssize(each.removed) - std::ssize(each.added));
  };
  return order(left) < order(right);
}

std::string first_few_ids(const std::vector<std::string>& ids) {
  constexpr std::size_t kShown = 4;
  const std::string first = fmt::format("{}", fmt::join(ids.begin(), ids.begin() + std::min(ids.size(), kShown), " "));
  return ids.size() > kShown ? fmt::format("{} (+{})", first, ids.size() - kShown) : first;
}

std::string change_name(Change change) { return std::string(kChangeNames[static_cast<std::size_t>(change)]); }

}  // namespace

ListDiff diff_lists(const ListSet& a, const ListSet& b, std::size_t most_changes) {
  ListDiff diff;
  const auto count = [&](ListChange change) {
    KindSummary& summary = diff.kinds[kind_of(change.key)];
    ++diff.lists;
    ++summary.lists;
    ++summary.counts[static_cast<std::size_t>(change.change)];
    summary.overlap += change.overlap;
    if (change.change == Change::kSame) return;
    ++diff.differing;
    const auto place = std::ranges::upper_bound(diff.largest, change, is_larger_change);
    diff.largest.insert(place, std::move(change));
    if (diff.largest.size() > most_changes) diff.largest.pop_back();
  };
  for (const auto& [key, entries] : a) {
    const auto other = b.find(key);
    count(other != b.end() ? change_between(key, entries, other->second)
                           : ListChange{key, Change::kOnlyA, 0, ids_missing_from({}, entries)});
  }
  for (const auto& [key, entries] : b) {
    if (!a.contains(key)) count({key, Change::kOnlyB, 0, {}, ids_missing_from({}, entries)});
  }
  for (auto& [kind, summary] : diff.kinds) summary.overlap /= static_cast<double>(summary.lists);
  return diff;
}

std::string diff_as_text(const ListDiff& diff) {
  if (diff.lists == 0) return "Neither side has a list.\n";
  TextRows rows = {{"kind", "lists"}};
  rows[0].insert(rows[0].end(), kChangeNames.begin(), kChangeNames.end());
  rows[0].emplace_back("overlap");
  for (const auto& [kind, summary] : diff.kinds) {
    rows.push_back({kind.kind_name(), with_commas(summary.lists)});
    for (const std::size_t count : summary.counts) rows.back().push_back(with_commas(count));
    rows.back().push_back(fmt::format("{:.4f}", summary.overlap));
  }
  std::string text = fmt::format("{} of {} {}.\n\n{}", with_commas(diff.differing), counted(diff.lists, "list"),
                                 diff.differing == 1 ? "differs" : "differ", format_table(rows));
  if (diff.largest.empty()) return text;
  rows = {{"largest changes", "how", "overlap", "only in A", "only in B"}};
  for (const ListChange& change : diff.largest) {
    rows.push_back({fmt::format("{}:{}", change.key.kind_name(), change.key.id), change_name(change.change),
                    fmt::format("{:.2f}", change.overlap), first_few_ids(change.removed), first_few_ids(change.added)});
  }
  return text + "\n" + format_table(rows);
}

std::string diff_as_json(const ListDiff& diff) {
  boost::json::object kinds;
  for (const auto& [kind, summary] : diff.kinds) {
    boost::json::object& fields = kinds[kind.kind_name()].emplace_object();
    fields["lists"] = summary.lists;
    for (std::size_t at = 0; at < kChangeNames.size(); ++at) fields[kChangeNames[at]] = summary.counts[at];
    fields["overlap"] = summary.overlap;
  }
  boost::json::array largest;
  for (const ListChange& change : diff.largest) {
    largest.push_back({{"kind", change.key.kind_name()},
                       {"id", change.key.id},
                       {"change", change_name(change.change)},
                       {"overlap", change.overlap},
                       {"removed", boost::json::array(change.removed.begin(), change.removed.end())},
                       {"added", boost::json::array(change.added.begin(), change.added.end())}});
  }
  return json_text(
      boost::json::object{{"lists", diff.lists}, {"differing", diff.differing}, {"kinds", kinds}, {"largest", largest}},
      6);
}

}  // namespace freshet::evaluation
