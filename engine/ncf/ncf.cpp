#include "engine/ncf/ncf.h"

#include "engine/ncf/parts.h"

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
      trainer(model, tables, data),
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
  if (!in.done()) {  // Format 1 ends here.
    for (ItemIndex* index : {&for_users, &for_items}) index->read_misplaced(in);
  }
  model.items.load();
  return true;
}

void Parts::train(std::size_t epochs, bool halves_apart, const ReportEpoch& report) {
  for_users.clear();
  for_items.clear();
  trainer.train(epochs, halves_apart, report);
}

void Parts::flush(Commit& commit) {
  ByteWriter out;
  out.put_all(model.shape.signature());
  out.put(model.random);
  out.put(model.samples_learned);
  for (const float weight : model.network.shared_weights()) out.put(weight);
  model.shared_optimizer.write(out);
  trainer.write(out);
  for (const ItemIndex* index : {&for_users, &for_items}) index->write_header(out);
  for (const ItemIndex* index : {&for_users, &for_items}) index->write_misplaced(out);
  commit.write(ncf_prefix(tag_), out.bytes());
  for (ItemIndex* index : {&for_users, &for_items}) index->flush_pages(index_prefix(*index), commit);
}

std::size_t Parts::resident_bytes() {
  // The shared weights and their two moments.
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

void Ncf::learn(std::span<const Example> examples) { parts_->trainer.learn(examples); }

void Ncf::forget_user(UserId user) { parts_->model.users.edit(user) = {}; }

void Ncf::forget_item(ItemId item) {
  parts_->model.items.erase(item);
  for (neural::ItemIndex* index : {&parts_->for_users, &parts_->for_items}) index->forget(item);
}

void Ncf::train(std::size_t epochs, const ReportEpoch& report) { parts_->train(epochs, false, report); }

void Ncf::pretrain(std::size_t epochs, const ReportEpoch& report) {
  if (parts_->model.settings.model != NcfModel::kNeumf) {
    throw UsageError("only NeuMF has two halves to pretrain. Add --set ncf.model=neumf, or train without pretraining");
  }
  parts_->train(epochs, true, report);
}

void Ncf::prepare_retrieval() {
  parts_->for_users.build();
  parts_->for_items.build();
}

}  // namespace freshet
