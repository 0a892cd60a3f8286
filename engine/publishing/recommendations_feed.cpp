#include "engine/publishing/recommendations_feed.h"

namespace freshet {
namespace {

constexpr std::size_t kListsPerTask = 8;

// Of a set that is not empty: the member after the cursor, or else the first.
UserId next_in_turn(const IdSet& users, UserId cursor) {
  const UserId next = users.next(cursor + 1);
  return next != kNoId ? next : users.next(0);
}

}  // namespace

RecommendationsFeed::RecommendationsFeed(const View& view, const Recommender& recommender, Ncf* ncf,
                                         const Ownership& ownership, Tables& tables, Workers& workers)
    : view_(view),
      recommender_(recommender),
      ncf_(ncf),
      ownership_(ownership),
      tables_(tables),
      workers_(workers),
      shown_(tables, TableTag::kShownLists),
      list_counts_(tables, TableTag::kShownCounts),
      outdated_(tables, TableTag::kUsersToRepublish),
      without_list_(tables, TableTag::kUsersWithoutList),
      idle_(tables),
      record_(tables, TableTag::kRecommendationsFeed,
              [this](ByteWriter& out) {
                for (UserId cursor : {search_cursor_, outdated_cursor_}) out.put(cursor);
                out.put_all(removed_);
              }),
      lists_(kListsPerGroup),
      picks_(kListsPerGroup) {
  while (scratch_.size() < workers.count()) scratch_.push_back(recommender.borrow_scratch());
  list_counts_.load();
  list_counts_.grow(view.cells.catalog().size());
  record_.load([this](ByteReader& in) {
    for (UserId* cursor : {&search_cursor_, &outdated_cursor_}) in.get(*cursor);
    in.get_all(removed_);
  });
}

void RecommendationsFeed::publish_round(const RoundChanges& changes, std::size_t events, ListSink& sink) {
  note_outdated(changes);
  // Those who only lost cells to expiry or to a deleted item wait their turn, unless that was their last cell.
  std::vector<UserId> changed;
  std::ranges::set_union(changes.users_without_cells, changes.acting_users, std::back_inserter(changed));
  std::erase_if(changed, [this](UserId user) { return !view_.cells.is_owned(user, ownership_); });
  publish(changed, Send::kUnlessStillEmpty, sink);
  idle_.advance(events);
  for (const UserId user : changed) {
    if (!std::ranges::binary_search(changes.users_without_cells, user)) idle_.note_active(user);
  }
  // A large round means that the engine is behind, so idle users get a smaller share of it.
  const std::size_t needed = publish_waiting(2 * events, 16 * events, sink);
  std::vector<UserId> idle;
  idle_.take(std::min(2 * events - needed, 8 + events / 32), idle);
  publish(idle, Send::kIfChanged, sink);
}

std::size_t RecommendationsFeed::publish_waiting(std::size_t lists, std::size_t looks, ListSink& sink) {
  std::vector<UserId> users;
  find_lists_with_removed(lists, looks, users);
  for (const UserId user : users) outdated_.erase(user);
  while (users.size() < lists && outdated_.size() > 0) {
    users.push_back(outdated_cursor_ = next_in_turn(outdated_, outdated_cursor_));
    outdated_.erase(outdated_cursor_);
  }
  publish(users, Send::kUnlessStillEmpty, sink);
  std::erase_if(removed_,
                [this](ItemId item) { return list_counts_[item].lists == 0 || view_.cells.catalog().eligible(item); });
  return users.size();
}

void RecommendationsFeed::find_lists_with_removed(std::size_t most, std::size_t looks, std::vector<UserId>& users) {
  if (removed_.empty()) return;
  const Catalog& catalog = view_.cells.catalog();
  VectorRecord<ItemId> scratch;
  for (looks = std::min(looks, view_.cells.user_ids().size()); looks > 0 && users.size() < most; --looks) {
    search_cursor_ = next_in_turn(view_.cells.user_ids(), search_cursor_);
    const std::vector<ItemId>& items = shown_.peek(search_cursor_, scratch).values;
    if (!std::ranges::all_of(items, [&](ItemId item) { return catalog.eligible(item); }))
      users.push_back(search_cursor_);
  }
}

std::size_t RecommendationsFeed::waiting() const {
  std::size_t lists = outdated_.size();
  for (ItemId item : removed_) lists += std::max<std::size_t>(list_counts_[item].lists, 1);
  return lists;
}

void RecommendationsFeed::republish_all() {
  const IdSet& users = view_.cells.user_ids();
  for (UserId user = users.next(0); user != kNoId; user = users.next(user + 1)) outdated_.insert(user);
}

void RecommendationsFeed::note_outdated(const RoundChanges& changes) {
  for (const UserId user : changes.outdated_users) outdated_.insert(user);
  for (UserId user = 0; changes.items_added && without_list_.size() > 0; without_list_.erase(user))
    outdated_.insert(user = without_list_.next(user));
}

void RecommendationsFeed::note_removed(ItemId item) {
  if (const auto place = std::ranges::lower_bound(removed_, item);
      any_list_holds(item) && (place == removed_.end() || *place != item)) {
    removed_.insert(place, item);
  }
}

void RecommendationsFeed::forget(UserId user) {
  remember(user, {});
  outdated_.erase(user);
  without_list_.erase(user);
  idle_.remove(user);
}

void RecommendationsFeed::publish(std::span<const UserId> users, Send send, ListSink& sink) {
  for (std::size_t first = 0; first < users.size(); first += kListsPerGroup) {
    const std::span<const UserId> group = users.subspan(first, std::min(kListsPerGroup, users.size() - first));
    if (view_.settings.recommend.model == RecommendModel::kNcf) ncf_->prepare_retrieval();
    workers_.for_each(group.size(), kListsPerTask, [&](std::size_t at, std::size_t worker) {
      if (at % kListsPerTask == 0)
        recommender_.look_ahead(group.subspan(at, std::min(kListsPerTask, group.size() - at)));
      const User& user = view_.cells.peek_user(group[at], scratch_[worker]->user);
      const bool owned = ownership_.owns(user.name);
      recommender_.recommend(owned ? Subject::of(group[at], user.history) : Subject(), view_.settings.recommend.k,
                             nullptr, *scratch_[worker], picks_[at]);
      make_pick_list(view_, ListKind::kRecommendations, user.name, picks_[at], lists_[at]);
    });
    std::size_t count = 0;
    for (std::size_t at = 0; at < group.size(); ++at) {
      if (at % kLookAhead == 0) prefetch_lists(few_from(group, at));
      // An outdated list can differ in its reasons alone.
      const bool outdated = outdated_.contains(group[at]) && !picks_[at].empty();
      const bool changed = remember(group[at], picks_[at]) || outdated;
      outdated_.erase(group[at]);
      without_list_.erase(group[at]);
      if (!ownership_.owns(lists_[at].id)) {
        idle_.remove(group[at]);
        continue;
      }
      if (picks_[at].empty()) without_list_.insert(group[at]);
      if (!changed && (send == Send::kIfChanged || (send == Send::kUnlessStillEmpty && picks_[at].empty()))) continue;
      if (count != at) std::swap(lists_[count], lists_[at]);
      ++count;
    }
    sink.publish(std::span(lists_).first(count));
    tables_.trim();
  }
}

void RecommendationsFeed::prefetch_lists(std::span<const UserId> few) const {
  shown_.look_ahead(few, [](std::size_t, const VectorRecord<ItemId>& list) { prefetch_all(list.values); });
}

// True if the items differ from those last published.
bool RecommendationsFeed::remember(UserId user, std::span<const Pick> picks) {
  if (std::ranges::equal(shown_.get(user).values, picks, {}, {}, &Pick::item)) return false;
  list_counts_.grow(view_.cells.catalog().size());
  std::vector<ItemId>& items = shown_.edit(user).values;
  for (ItemId item : items) {
    assert(list_counts_[item].lists > 0);
    --list_counts_.edit(item).lists;
  }
  items.resize(picks.size());
  std::ranges::transform(picks, items.begin(), &Pick::item);
  for (ItemId item : items) ++list_counts_.edit(item).lists;
  return true;
}

}  // namespace freshet
