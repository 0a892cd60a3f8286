// Opening, storing and reading the cells. interactions_apply.cpp changes them.
#include "engine/interactions/interactions.h"

#include "engine/base/id_marks.h"

namespace freshet {

Interactions::Interactions(const EngineSettings& settings, Tables& tables, CellObserver& observer, bool rebuilding)
    : settings_(settings),
      tables_(tables),
      observer_(observer),
      catalog_(tables, key_, rebuilding),
      directory_(tables, TableTag::kUserDirectory),
      user_ids_(tables, TableTag::kUserIds, rebuilding),
      users_(tables, TableTag::kUsers),
      markers_(tables, TableTag::kDeleteMarkers),
      columns_(tables, TableTag::kColumns),
      raters_beyond_{IdSet(tables, TableTag::kUsersWithLargeRatings, rebuilding),
                     IdSet(tables, TableTag::kUsersWithHugeRatings, rebuilding)},
      expiry_(tables, settings.window, rebuilding),
      meta_(tables, TableTag::kInteractionsMeta, [this](ByteWriter& out) { write_meta(out); }),
      clock_record_(tables, TableTag::kClock, [this](ByteWriter& out) {
        out.put(clock_);
        out.put(newest_marker_);
        out.put(bounds());
      }) {
  meta_.load([this](ByteReader& in) { read_meta(in); });
  set_bounds(wanted_bounds());
  clock_record_.load([&](ByteReader& in) {
    in.get(clock_);
    in.get(newest_marker_);
    if (!rebuilding) set_bounds(in.get<RatingScale>());
  });
  if (rebuilding) {
    columns_.discard_stored();
    live_users_ = live_cells_ = 0;
    ratings_ = {};
  }
  rules_.catalog = &catalog_;
  if (settings.neighbors.max_history > 0) rules_.cap = settings.neighbors.max_history;
  for (const auto& [name, weight] : settings.types.weights()) {
    if (weight > 0 && std::ranges::count(kind_names_, name) == 0) kind_names_.push_back(name);
  }
  if (kind_names_.size() > rules_.weights.size()) throw UsageError("a state can know 252 event types at most");
  for (std::size_t kind = kUntypedKind; kind < kind_names_.size(); ++kind) {
    rules_.weights[kind] = settings.types.weight(kind_names_[kind]);
  }
  update_scale();
}

void Interactions::write_meta(ByteWriter& out) const {
  out.put(key_);
  out.put(clock_.newest());
  out.put(user_count_);
  out.put(erasures_);
  out.put(live_users_);
  out.put(live_cells_);
  ratings_.write(out);
  for (const std::string& name : kind_names_) out.put_all(name);
}

void Interactions::read_meta(ByteReader& in) {
  in.get(key_);
  clock_ = EventClock(in.get<Time>());
  in.get(user_count_);
  in.get(erasures_);
  in.get(live_users_);
  in.get(live_cells_);
  ratings_.read(in);
  kind_names_.clear();
  while (!in.done()) in.get_all(kind_names_.emplace_back());
}

void Interactions::set_bounds(RatingScale bounds) {
  rules_.least_rating = bounds.lowest;
  rules_.greatest_rating = bounds.highest;
}

void Interactions::update_scale() {
  scale_ = settings_.rating_scale ? settings_.rating_scale : ratings_.inferred_scale(bounds());
  mean_rating_ = ratings_.mean(bounds());
  // Where all ratings are the same, none is a low one.
  bottom_rating_ = scale_ && scale_->lowest < scale_->highest ? scale_->lowest : -kMaxHundredths - 1;
}

std::span<const UserId> Interactions::emptied_users() { return sort_unique(emptied_); }

std::span<const UserId> Interactions::acting_users() { return sort_unique(acting_); }

void Interactions::end_round() {
  emptied_.clear();
  acting_.clear();
  steps_ = 0;
}

void Interactions::prefetch_users(std::span<const UserId> few) const {
  // The processor follows on by itself in a longer history.
  static constexpr std::size_t kCellsAtEachEnd = 32;
  users_.look_ahead(few, [](std::size_t, const User& user) {
    const std::span<const Cell> cells = user.history.recent();
    const std::size_t newest = std::min(kCellsAtEachEnd, cells.size());
    prefetch_all(cells.first(std::min(kCellsAtEachEnd, cells.size() - newest)));
    prefetch_all(cells.last(newest));
  });
}

std::span<const UserId> Interactions::users_of(ItemId item, CellScratch& scratch) const {
  return columns_.peek(item, scratch.column).users(scratch.ids);
}

void Interactions::for_each_user_of(ItemId item, CellScratch& scratch,
                                    const std::function<void(UserId, const User&)>& visit) const {
  const std::span<const UserId> users = users_of(item, scratch);
  for (std::size_t at = 0; at < users.size(); ++at) {
    if (at % kLookAhead == 0) prefetch_users(few_from(users, at));
    visit(users[at], users_.peek(users[at], scratch.user));
  }
}

void Interactions::for_each_user(const std::function<void(UserId, const User&)>& visit) const {
  User scratch;
  std::size_t seen = 0;
  for (UserId id = user_ids_.next(0); id != kNoId; id = user_ids_.next(id + 1)) {
    if (seen++ % 256 == 0) tables_.trim();
    if (const User& found = users_.peek(id, scratch); found.history.cell_count() > 0) visit(id, found);
  }
}

}  // namespace freshet
