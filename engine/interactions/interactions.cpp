// Opening, storing and reading the cells. interactions_apply.cpp changes them.
#include "engine/interactions/interactions.h"

#include <sodium.h>

#include "engine/base/id_marks.h"

namespace freshet {

Interactions::Interactions(const EngineSettings& settings, Tables& tables, CellObserver& observer, bool rebuilding)
    : settings_(settings),
      tables_(tables),
      observer_(observer),
      catalog_(tables, rebuilding),
      directory_(tables, TableTag::kUserDirectory),
      users_(tables, TableTag::kUsers),
      columns_(tables, TableTag::kColumns),
      expiry_(tables, settings.window, rebuilding),
      meta_(tables, TableTag::kInteractionsMeta, [this](ByteWriter& out) { write_meta(out); }) {
  if (sodium_init() < 0) throw FatalError("libsodium could not start");
  // The one random thing in a state. No result depends on it.
  if (!meta_.load([this](ByteReader& in) { read_meta(in); })) randombytes_buf(secret_.data(), secret_.size());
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
  out.put(secret_);
  out.put(newest_time_);
  out.put(user_count_);
  out.put(erasures_);
  out.put(live_users_);
  out.put(live_cells_);
  ratings_.write(out);
  for (const std::string& name : kind_names_) out.put_all(name);
}

void Interactions::read_meta(ByteReader& in) {
  in.get(secret_);
  in.get(newest_time_);
  in.get(user_count_);
  in.get(erasures_);
  in.get(live_users_);
  in.get(live_cells_);
  ratings_.read(in);
  kind_names_.clear();
  while (!in.done()) in.get_all(kind_names_.emplace_back());
}

NameDigest Interactions::digest(std::string_view name) const {
  NameDigest result;
  crypto_shorthash_siphashx24(reinterpret_cast<unsigned char*>(&result),
                              reinterpret_cast<const unsigned char*>(name.data()), name.size(), secret_.data());
  return result;
}

void Interactions::update_scale() {
  scale_ = settings_.rating_scale ? settings_.rating_scale : ratings_.inferred_scale();
  // Where all ratings are the same, none is a low one.
  bottom_rating_ = scale_ && scale_->lowest < scale_->highest ? scale_->lowest : -kMaxHundredths - 1;
}

std::span<const UserId> Interactions::emptied_users() { return sort_unique(emptied_); }

std::span<const UserId> Interactions::acting_users() { return sort_unique(acting_); }

void Interactions::end_round() {
  emptied_.clear();
  acting_.clear();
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
  for (UserId id = 0; id < user_count_; ++id) {
    if (id % 256 == 0) tables_.trim();
    if (const User& found = users_.peek(id, scratch); found.history.cell_count() > 0) visit(id, found);
  }
}

}  // namespace freshet
