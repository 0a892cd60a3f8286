#pragma once

#include <gtest/gtest.h>

#include "engine/base/random.h"
#include "engine/store/gatekeeper.h"
#include "tests/support/memory_cells.h"
#include "tests/support/memory_store.h"

namespace freshet::testing {

// Such as {{"model", "gmf"}}.
inline NcfSettings ncf_settings(const SettingValues& values) {
  NcfSettings settings;
  SettingTable table;
  settings.bind(table);
  for (const auto& [name, text] : values) table.set("ncf." + name, text);
  return settings;
}

using ModelAndLoss = std::tuple<std::string, std::string>;

inline auto every_model_and_loss() {
  return ::testing::Combine(::testing::Values("mf", "gmf", "mlp", "neumf"),
                            ::testing::Values("pointwise", "bpr", "margin", "contrastive"));
}

inline std::string model_and_loss_name(const ::testing::TestParamInfo<ModelAndLoss>& test) {
  return std::get<0>(test.param) + "_" + std::get<1>(test.param);
}

inline bool any_item(ItemId /*item*/) { return true; }

// A model with its cells and its store.
struct NcfRig {
  explicit NcfRig(const SettingValues& values = {}, std::size_t cache_bytes = SIZE_MAX / 2) {
    tables.set_cache_budget(cache_bytes);
    open(values);
  }

  // From the last checkpoint.
  void open(const SettingValues& values) {
    ncf.reset();
    store.crash();
    ncf.emplace(ncf_settings(values), tables, cells);
  }

  void feed(std::span<const Example> examples, std::size_t round_size = 20) {
    for (std::size_t first = 0; first < examples.size(); first += round_size) {
      const auto round = examples.subspan(first, std::min(round_size, examples.size() - first));
      for (const Example& example : round) cells.add(example);
      ncf->grow(cells.item_count());
      gatekeeper.run(ncf->learn(round));
      gatekeeper.trim();
    }
  }
  void train(std::size_t epochs, const ReportEpoch& report = {}) { gatekeeper.run(ncf->train(epochs, report)); }
  void pretrain(std::size_t epochs) { gatekeeper.run(ncf->pretrain(epochs)); }
  void feed_one(UserId user, ItemId item, Hundredths confidence = 100) { feed({{{user, item, confidence}}}); }

  // Of every item, for the user in the query.
  std::vector<float> scores() {
    std::vector<ItemId> items(cells.item_count());
    for (ItemId item = 0; item < items.size(); ++item) items[item] = item;
    std::vector<float> all(items.size());
    ncf->score(query, items, all);
    return all;
  }
  std::vector<float> scores(UserId user) {
    EXPECT_TRUE(ncf->load_user(user, query));
    return scores();
  }

  std::vector<float> item_vector(ItemId item) const {
    std::vector<float> vector;
    EXPECT_TRUE(ncf->export_item(item, vector));
    return vector;
  }

  // How often, among the items that a user has no cell with, a liked one scores above another one.
  double ranking_quality(const std::vector<float>& all, UserId user, bool (*likes)(UserId, ItemId)) const {
    double right = 0, pairs = 0;
    for (ItemId liked = 0; liked < all.size(); ++liked) {
      if (!likes(user, liked) || cells.has(user, liked)) continue;
      for (ItemId other = 0; other < all.size(); ++other) {
        if (likes(user, other)) continue;
        right += all[liked] > all[other] ? 1 : 0;
        ++pairs;
      }
    }
    return pairs == 0 ? 1 : right / pairs;
  }
  double ranking_quality(bool (*likes)(UserId, ItemId)) {
    double sum = 0;
    for (UserId user = 0; user < cells.user_count(); ++user) sum += ranking_quality(scores(user), user, likes);
    return sum / cells.user_count();
  }

  MemoryCells cells;
  MemoryStore store;
  Tables tables{store};
  Gatekeeper gatekeeper{tables};
  std::optional<Ncf> ncf;
  NcfQuery query;
};

inline bool same_taste(UserId user, ItemId item) { return user % 3 == item % 3; }

// A share of the liked pairs, in random order.
inline std::vector<Example> liked_pairs(UserId users, ItemId items, double share,
                                        bool (*likes)(UserId, ItemId) = same_taste) {
  Random random{5};
  std::vector<Example> examples;
  for (UserId user = 0; user < users; ++user) {
    for (ItemId item = 0; item < items; ++item) {
      if (!likes(user, item) || random.unit() >= share) continue;
      examples.push_back({user, item, 100});
      std::swap(examples.back(), examples[random.below(examples.size())]);
    }
  }
  return examples;
}

}  // namespace freshet::testing
