#pragma once

#include "engine/models/ncf/network.h"
#include "engine/models/ncf/optimizer.h"
#include "engine/store/cached_table.h"

namespace freshet::neural {

using UserRow = VectorRecord<float>;

// Everything that NCF learns.
struct Parameters {
  Parameters(const NcfSettings& chosen, Tables& tables)
      : settings(chosen),
        shape(settings),
        random{settings.seed},
        network(shape, {settings.loss, static_cast<float>(settings.margin)}, random),
        row_optimizer(settings, shape),
        shared_optimizer(network.shared_weights().size(), static_cast<float>(settings.tower_rate)),
        items(tables, shape),
        users(tables, TableTag::kUserEmbeddings) {}

  void prefetch_users(std::span<const UserId> few) const {
    users.look_ahead(few, [](std::size_t, const UserRow& row) { prefetch_all(row.values); });
  }

  const NcfSettings settings;
  const Shape shape;
  Random random;
  Network network;
  const RowOptimizer row_optimizer;
  SharedOptimizer shared_optimizer;
  ItemRows items;
  CachedTable<UserId, UserRow> users;
  std::uint64_t samples_learned = 0;
};

}  // namespace freshet::neural
