#pragma once

#include "engine/publishing/ownership.h"
#include "engine/ranking/recommender.h"
#include "engine/store/gatekeeper.h"

namespace freshet {

// These functions turn the models' ids into lists with names. They overwrite all of `list`, but reuse its buffers.

void start_list(const View& view, ListKind kind, std::string_view id, List& list);
void make_neighbor_list(const View& view, ListKind kind, const Matrix& matrix, Id row,
                        std::span<const Neighbor> neighbors, List& list);
void make_pick_list(const View& view, ListKind kind, std::string_view id, std::span<const Pick> picks, List& list);
void make_unavailable_record(const View& view, std::string_view item, List& list);
// Adds the attributes that the scenario returns with each entry.
void add_fields(const View& view, const Scenario& scenario, std::span<const Pick> picks, List& list);

void pick_embedding_neighbors(const View& view, ItemId item, std::size_t count, const Ncf::Accept& accept,
                              NcfQuery& scratch, std::vector<Pick>& picks);

// The number of lists that are made, and handed to the sink, at a time.
inline constexpr std::size_t kListsPerGroup = 256;

}  // namespace freshet
