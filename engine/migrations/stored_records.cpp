#include "engine/migrations/stored_records.h"

#include "engine/cells/rating_counts.h"

namespace freshet {

StoredRecords::StoredRecords(Store& store) : store_(store) {
  std::string bytes;
  if (!store.get(prefix_of(TableTag::kCellsMeta), bytes)) return;
  ByteReader in(bytes);
  in.get(key_);
  in.get<Time>();
  in.get<UserId>();
  in.get<std::array<std::uint64_t, 3>>();
  RatingCounts().read(in);
  while (!in.done()) in.get_all(kind_names_.emplace_back());
}

std::string StoredRecords::name_of(TableTag table, Id id) const {
  std::string bytes;
  store_.get(table_key(table, id), bytes);
  return std::string(ByteReader(bytes).get_text());
}

}  // namespace freshet
