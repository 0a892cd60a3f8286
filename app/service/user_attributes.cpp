#include "app/service/user_attributes.h"

#include <algorithm>

#include "app/service/catalogue.h"

namespace freshet {

void apply_user_attributes(std::span<const Event> rows, Engine& engine, Pipeline& pipeline) {
  constexpr std::size_t kRowsPerRound = 20'000;
  if (rows.empty()) return;
  const std::string checksum = checksum_of_rows(rows);
  if (engine.metadata()[kUsersKey] == checksum) return;
  for (std::size_t first = 0; first < rows.size(); first += kRowsPerRound) {
    const std::span<const Event> some = rows.subspan(first, std::min(kRowsPerRound, rows.size() - first));
    pipeline.apply({{some.begin(), some.end()}, 0});
  }
  engine.metadata()[kUsersKey] = checksum;
}

}  // namespace freshet
