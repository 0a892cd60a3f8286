#include "engine/migrations/to_format_2.h"

#include "engine/cells/delete_markers.h"
#include "engine/cells/event_clock.h"
#include "engine/cells/users.h"
#include "engine/migrations/stored_records.h"
#include "engine/settings/settings.h"

namespace freshet {
namespace {

// Format 1 stored a delete as a fact in its cell. The rebuild drops such facts, so turn them into delete markers first.
void take_deletes_from_cells(StoredRecords& records) {
  Time newest = kNever, newest_marker = kNever;
  records.for_each<UserId>(TableTag::kUsers, [&](UserId number, ByteReader& in) {
    User user;
    user.read(in);
    DeleteMarkers markers;
    for (const Fact& fact : user.history.all_facts()) {
      if (fact.kind != kDeleteKind) continue;
      markers.mark(records.digest(records.name_of(TableTag::kItems, fact.id)), fact.time);
      newest_marker = std::max(newest_marker, fact.time);
    }
    if (!markers.empty())
      records.edit<DeleteMarkers>(TableTag::kDeleteMarkers, number, [&](DeleteMarkers& stored) { stored = markers; });
  });

  if (std::string meta; records.store().get(prefix_of(TableTag::kCellsMeta), meta))
    newest = ByteReader(std::string_view(meta).substr(sizeof(DigestKey))).get<Time>();
  ByteWriter clock;
  clock.put(EventClock(newest));
  clock.put(newest_marker);
  clock.put(RatingScale());  // The rebuild sets it.
  records.store().stage(prefix_of(TableTag::kClock), clock.bytes());
}

// In format 2, NCF's record ends with four lists of items that wait to be re-indexed. Append them as empty lists.
void extend_ncf_record(Store& store) {
  if (std::string bytes; store.get(prefix_of(TableTag::kNcfMeta), bytes))
    store.stage(prefix_of(TableTag::kNcfMeta), bytes.append(4 * sizeof(std::uint32_t), '\0'));
}

}  // namespace

void settings_to_format_2(SettingValues& settings) {
  // This list was the default in format 1, where it meant all sources.
  if (settings["recommend.sources"] == "neighbors,chosen_after,ncf,trending,new")
    settings["recommend.sources"] = EngineSettings().values().at("recommend.sources");
}

void tables_to_format_2(Store& store) {
  // The first two tables record what waited to be published, and now every list must be. The third is the old ranker,
  // which is trained again from scratch.
  constexpr auto kFirstRanker = static_cast<TableTag>('r');
  for (const TableTag tag : {TableTag::kRecommendationsFeed, TableTag::kPublisher, kFirstRanker})
    Tables(store).discard_stored(tag);
  StoredRecords records(store);
  take_deletes_from_cells(records);
  extend_ncf_record(store);
}

}  // namespace freshet
