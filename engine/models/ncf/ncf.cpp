#include "engine/models/ncf/ncf.h"

#include "engine/models/ncf/parts.h"

namespace freshet {
namespace neural {
namespace {

std::string ncf_prefix(TableTag tag) { return {static_cast<char>(tag)}; }

std::string index_prefix(const ItemIndex& index) {
  return ncf_prefix(TableTag::kNcfMeta) + static_cast<char>(index.metric());
}

}  // namespace

Parts::Parts(const NcfSettings& settings, Tables& tables, TrainingData& data)
    : Table(tables, TableTag::kNcfMeta),
      model(settings, tables),
      trainer(model, data),
      for_users(model, model.shape.by_distance ? Metric::kDistance : Metric::kProduct),
      for_items(model, Metric::kCosine) {}

bool Parts::load() {
  std::string bytes, signature;
  if (!tables_.store().get(ncf_prefix(tag_), bytes)) return false;
  ByteReader in(bytes);
  in.get_all(signature);
  if (signature != model.shape.signature()) return false;
  in.get(model.random);
  in.get(model.samples_learned);
  for (float& weight : model.network.shared_weights()) in.get(weight);
  model.shared_optimizer.read(in);
  trainer.read(in);
  for (ItemIndex* index : {&for_users, &for_items}) index->load(in, index_prefix(*index), tables_.store());
  for (ItemIndex* index : {&for_users, &for_items}) index->read_misplaced(in);
  model.items.load();
  return true;
}

Steps Parts::train(std::size_t epochs, bool halves_apart, const ReportEpoch& report) {
  tables_.finish_checkpoint();
  for_users.clear();
  for_items.clear();
  co_yield trainer.train(epochs, halves_apart, report);
}

void Parts::freeze() {
  ByteWriter out;
  out.put_all(model.shape.signature());
  out.put(model.random);
  out.put(model.samples_learned);
  for (const float weight : model.network.shared_weights()) out.put(weight);
  model.shared_optimizer.write(out);
  trainer.write(out);
  for (const ItemIndex* index : {&for_users, &for_items}) index->write_header(out);
  for (const ItemIndex* index : {&for_users, &for_items}) index->write_misplaced(out);
  tables_.keep(ncf_prefix(tag_), out.bytes());
  for (ItemIndex* index : {&for_users, &for_items}) index->freeze_pages();
}

bool Parts::flush() {
  return for_users.flush_pages(index_prefix(for_users), tables_) &&
         for_items.flush_pages(index_prefix(for_items), tables_);
}

std::size_t Parts::resident_bytes() {
  // Each shared weight also has Adam's two moments.
  return 3 * model.network.shared_weights().size_bytes() + trainer.heap_size() + for_users.heap_size() +
         for_items.heap_size();
}

}  // namespace neural

Ncf::Ncf(const NcfSettings& settings, Tables& tables, TrainingData& data)
    : parts_(std::make_unique<neural::Parts>(settings, tables, data)) {
  parts_->fresh = !parts_->load();
  if (parts_->fresh) discard_stored(tables);
}

Ncf::~Ncf() = default;

void Ncf::discard_stored(Tables& tables) {
  for (const TableTag tag : {TableTag::kItemEmbeddings, TableTag::kUserEmbeddings, TableTag::kNcfMeta})
    tables.discard_stored(tag);
}

bool Ncf::is_fresh() const { return parts_->fresh; }

void Ncf::grow(ItemId item_count) { parts_->model.items.grow(item_count); }

// During a checkpoint, a change of an item's row may have to be copied for it, which only the owner thread can do.
Steps Ncf::learn(std::span<const Example> examples, Workers::Job* job) {
  return parts_->trainer.learn(examples, parts_->is_checkpointing() ? nullptr : job);
}

void Ncf::finish_learning() { parts_->trainer.finish_learning(); }

void Ncf::load_users(const std::vector<UserId>& users, Workers& workers) { parts_->model.users.load(users, workers); }

void Ncf::forget_user(UserId user) { parts_->model.users.edit(user) = {}; }

void Ncf::forget_item(ItemId item) {
  parts_->model.items.erase(item);
  for (neural::ItemIndex* index : {&parts_->for_users, &parts_->for_items}) index->forget(item);
}

Steps Ncf::train(std::size_t epochs, const ReportEpoch& report) { return parts_->train(epochs, false, report); }

Steps Ncf::pretrain(std::size_t epochs, const ReportEpoch& report) {
  if (parts_->model.settings.model != NcfModel::kNeumf) {
    throw UsageError("only NeuMF has two halves to pretrain. Add --set ncf.model=neumf, or train without pretraining");
  }
  return parts_->train(epochs, true, report);
}

void Ncf::prepare_retrieval() {
  parts_->for_users.build();
  parts_->for_items.build();
}

namespace neural {
namespace {

// For a model with a tower, the probe is the score's gradient averaged over this many items.
constexpr std::size_t kItemsOfAProbe = 32;
constexpr std::size_t kFirstTier = 32, kTierGrowth = 4;
// If the probe only approximates the score, the search fetches twice the wanted number of items plus this many.
constexpr std::size_t kSpareCandidates = 160;
// Each item weighs this much relative to the next newer one, in the short-term mean and in the long-term mean.
constexpr float kShortMemory = 0.6F, kLongMemory = 0.95F;

void begin_single_group(QueryState& query, std::size_t positives) {
  const auto size = static_cast<std::uint32_t>(query.batch.items.size());
  query.batch.groups.assign(1, {query.user.data(), 0, static_cast<std::uint32_t>(positives), size});
}

// Makes the query vector for the index. Its similarity to an item's row equals the item's score, up to a constant. For
// a model with a tower, it is a linear approximation of the score.
void make_probe(const Parameters& model, QueryState& query) {
  const Shape& shape = model.shape;
  query.probe.assign(shape.gradient_size, 0);
  if (shape.by_distance) {
    std::copy_n(query.user.data(), shape.bias_at, query.probe.data());
    return;
  }
  // Take the score's gradient with respect to the item's row, averaged over items from all over the catalogue.
  const std::size_t count = shape.has_tower() ? std::min<std::size_t>(model.items.size(), kItemsOfAProbe) : 1;
  query.batch.clear();
  for (std::size_t n = 0; n < count; ++n) {
    query.batch.items.push_back(model.items.row(static_cast<Slot>(n * model.items.size() / count)));
  }
  begin_single_group(query, 0);
  model.network.differentiate_scores(query.batch, query.work);
  for (std::size_t n = 0; n < count; ++n) {
    const float* gradient = &query.work.item_gradients[n * shape.gradient_size];
    for (std::size_t at = 0; at <= shape.bias_at; ++at) query.probe[at] += gradient[at] / static_cast<float>(count);
  }
}

// An approximate search finds better items when it is asked for more, so the top of a list would depend on its length.
// To prevent that, a list is built from searches of fixed, growing sizes, each of which only appends to the result.
template <class Search>
void search_in_tiers(std::size_t count, std::vector<ScoredItem>& out, const Search& search) {
  std::vector<ScoredItem> found;
  for (std::size_t size = kFirstTier; out.size() < count; size *= kTierGrowth) {
    search(size, found);
    const std::size_t earlier = out.size();
    for (ScoredItem next : found) {
      if (std::ranges::count(std::span(out).first(earlier), next.item, &ScoredItem::item) > 0) continue;
      if (!out.empty()) next.score = std::min(next.score, out.back().score);
      if (out.size() < std::min(size, count)) out.push_back(next);
    }
    if (found.size() < size) return;
  }
}

void append_embeddings(const Shape& shape, const float* row, std::vector<float>& vector) {
  vector.assign(row, row + shape.factors);
  vector.insert(vector.end(), row + shape.tower_at, row + shape.tower_at + shape.tower_inputs);
}

}  // namespace
}  // namespace neural

NcfQuery::NcfQuery() : state_(std::make_unique<neural::QueryState>()) {}
NcfQuery::NcfQuery(NcfQuery&&) noexcept = default;
NcfQuery& NcfQuery::operator=(NcfQuery&&) noexcept = default;
NcfQuery::~NcfQuery() = default;

bool Ncf::knows(ItemId item) const { return parts_->model.items.slot_of(item) != kNoId; }

void Ncf::prefetch_users(std::span<const UserId> users) const { parts_->model.prefetch_users(users); }

void Ncf::prefetch_items(std::span<const ItemId> items) const {
  const neural::ItemRows& rows = parts_->model.items;
  for (const ItemId item : items) {
    if (const neural::Slot slot = rows.slot_of(item); slot != kNoId) prefetch_row(rows.row(slot));
  }
}

bool Ncf::load_user(UserId user, NcfQuery& query) const {
  neural::QueryState& state = *query.state_;
  state.user = parts_->model.users.peek(user, state.stored).values;
  return !state.user.empty();
}

// Folds in a new user: trains a user vector on the basket while all other weights stay fixed.
bool Ncf::load_basket(std::span<const ItemId> oldest_first, NcfQuery& query) const {
  constexpr std::size_t kNewest = 32, kSteps = 16;
  const neural::Parameters& model = parts_->model;
  neural::QueryState& state = *query.state_;
  state.user.clear();
  state.items.clear();
  for (auto item = oldest_first.rbegin(); item != oldest_first.rend() && state.items.size() < kNewest; ++item) {
    if (knows(*item) && std::ranges::count(state.items, *item) == 0) state.items.push_back(*item);
  }
  if (state.items.empty()) return false;
  state.user.resize(model.shape.row_size);
  float* const row = state.user.data();
  Random random{model.settings.seed};
  for (std::size_t step = 0; step < kSteps; ++step) {
    state.batch.clear();
    for (const ItemId item : state.items) state.batch.items.push_back(model.items.row(model.items.slot_of(item)));
    for (std::size_t draws = state.items.size() * model.settings.negatives; draws > 0; --draws) {
      const neural::Slot slot = random.below(model.items.size());
      if (std::ranges::count(state.items, model.items.item_in(slot)) == 0) {
        state.batch.items.push_back(model.items.row(slot));
      }
    }
    state.batch.confidences.assign(state.batch.items.size(), 1);
    neural::begin_single_group(state, state.items.size());
    model.network.differentiate(state.batch, state.work, {.shared_gradients = false});
    model.row_optimizer.step({&row, 1}, state.work.user_gradients.data(), state.batch.items.size(),
                             neural::kUserRateScale);
  }
  return true;
}

void Ncf::score(NcfQuery& query, std::span<const ItemId> items, std::span<float> scores) const {
  const neural::Parameters& model = parts_->model;
  neural::QueryState& state = *query.state_;
  state.zeros.resize(model.shape.row_size);
  if (state.user.empty()) state.user = state.zeros;
  constexpr std::size_t kChunk = 256;
  for (std::size_t first = 0; first < items.size(); first += kChunk) {
    const std::size_t count = std::min(kChunk, items.size() - first);
    state.batch.items.assign(count, state.zeros.data());
    for (std::size_t n = 0; n < count; ++n) {
      const neural::Slot slot = model.items.slot_of(items[first + n]);
      if (slot != kNoId) state.batch.items[n] = model.items.row(slot);
    }
    neural::begin_single_group(state, 0);
    std::copy_n(model.network.score(state.batch, state.work), count, &scores[first]);
  }
}

void Ncf::retrieve(NcfQuery& query, std::size_t count, const Accept& accept, std::vector<ScoredItem>& out) const {
  const neural::Parameters& model = parts_->model;
  neural::QueryState& state = *query.state_;
  out.clear();
  if (state.user.empty() || model.items.size() == 0 || count == 0) return;
  neural::make_probe(model, state);
  const bool probe_is_exact = !model.shape.has_tower() && !(model.shape.by_distance && model.shape.weighs_factors);
  neural::search_in_tiers(count, out, [&](std::size_t size, std::vector<ScoredItem>& found) {
    neural::find_nearest_items(model, parts_->for_users, state.probe.data(),
                               probe_is_exact ? size : 2 * size + neural::kSpareCandidates, accept, state.search,
                               found);
    state.items.clear();
    for (const ScoredItem& each : found) state.items.push_back(each.item);
    state.scores.resize(found.size());
    score(query, state.items, state.scores);
    for (std::size_t n = 0; n < found.size(); ++n) found[n].score = state.scores[n];
    std::ranges::sort(found, neural::ranks_before);
  });
}

void Ncf::similar_items(ItemId item, std::size_t count, NcfQuery& scratch, const Accept& accept,
                        std::vector<ScoredItem>& out) const {
  out.clear();
  if (!knows(item)) return;
  const neural::Parameters& model = parts_->model;
  const float* row = model.items.row(model.items.slot_of(item));
  const float length = length_of(row, model.shape.bias_at);
  std::vector<float>& probe = scratch.state_->probe;
  probe.assign(model.shape.gradient_size, 0);
  for (std::size_t at = 0; at < model.shape.bias_at; ++at) probe[at] = row[at] / length;
  neural::search_in_tiers(count, out, [&](std::size_t size, std::vector<ScoredItem>& found) {
    neural::find_nearest_items(
        model, parts_->for_items, probe.data(), size, [&](ItemId other) { return other != item && accept(other); },
        scratch.state_->search, found);
  });
  std::erase_if(out, [](const ScoredItem& found) { return found.score <= 0; });
}

bool Ncf::export_user(UserId user, std::vector<float>& vector) const {
  const neural::Parameters& model = parts_->model;
  neural::UserRow scratch;
  const std::vector<float>& row = model.users.peek(user, scratch).values;
  if (row.empty()) return false;
  neural::append_embeddings(model.shape, row.data(), vector);
  for (std::size_t at = 0; at < model.shape.factors; ++at) vector[at] *= model.network.output_weights()[at];
  if (!model.shape.by_distance) vector.insert(vector.end(), {1, row[model.shape.bias_at]});
  return true;
}

bool Ncf::export_item(ItemId item, std::vector<float>& vector) const {
  if (!knows(item)) return false;
  const neural::Parameters& model = parts_->model;
  const float* row = model.items.row(model.items.slot_of(item));
  neural::append_embeddings(model.shape, row, vector);
  if (model.shape.by_distance) {
    for (std::size_t at = 0; at < model.shape.factors; ++at) vector[at] *= model.network.output_weights()[at];
  } else {
    vector.insert(vector.end(), {row[model.shape.bias_at], 1});
  }
  return true;
}

void Ncf::history_similarity(NcfQuery& scratch, std::span<const ItemId> newest_first, std::span<const ItemId> items,
                             std::span<float> now, std::span<float> lately) const {
  vectorised([&] {
    const neural::ItemRows& rows = parts_->model.items;
    const std::size_t size = parts_->model.shape.bias_at;
    scratch.state_->probe.assign(2 * size, 0);
    float *const near = scratch.state_->probe.data(), *const far = near + size;
    float near_weight = 1, far_weight = 1;
    for (const ItemId item : newest_first) {
      if (!knows(item)) continue;
      const float* row = rows.row(rows.slot_of(item));
      const float scale = 1 / length_of(row, size);
      for (std::size_t at = 0; at < size; at += kLanes) {
        lanes(near + at) += near_weight * scale * lanes(row + at);
        lanes(far + at) += far_weight * scale * lanes(row + at);
      }
      near_weight *= neural::kShortMemory;
      far_weight *= neural::kLongMemory;
    }
    const float near_scale = 1 / length_of(near, size), far_scale = 1 / length_of(far, size);
    // The square roots are taken in a separate loop, so that they vectorise.
    std::vector<float>& squares = scratch.state_->scores;
    squares.resize(items.size());
    for (std::size_t at = 0; at < items.size(); ++at) {
      const neural::Slot slot = rows.slot_of(items[at]);
      Lanes to_near = {}, to_far = {}, to_itself = {};
      for (std::size_t lane = 0; slot != kNoId && lane < size; lane += kLanes) {
        const Lanes row = lanes(rows.row(slot) + lane);
        to_near += row * lanes(near + lane);
        to_far += row * lanes(far + lane);
        to_itself += row * row;
      }
      now[at] = sum_of(to_near);
      lately[at] = sum_of(to_far);
      squares[at] = sum_of(to_itself);
    }
    for (std::size_t at = 0; at < items.size(); ++at) {
      const float scale = 1 / std::sqrt(squares[at] + 1e-20F);
      now[at] *= near_scale * scale;
      lately[at] *= far_scale * scale;
    }
  });
}

}  // namespace freshet
