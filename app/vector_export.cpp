#include "app/vector_export.h"

#include <fmt/format.h>

#include "connectors/formats/list_json.h"
#include "engine/parts.h"

namespace freshet {

void export_vectors(Engine& engine, Axis axis, const std::function<void(std::string_view line)>& write) {
  EngineParts& parts = engine.parts();
  if (!parts.ncf) throw UsageError("ncf.model is off, so there are no vectors. Add --set ncf.model=mf to train some");
  const bool of_users = axis == Axis::kUser;
  std::vector<std::pair<std::string, Id>> named;
  if (of_users) {
    parts.cells.for_each_user([&](UserId id, const User& user) { named.emplace_back(user.name, id); });
  } else {
    for (ItemId item = 0; item < parts.cells.catalog().size(); ++item) {
      if (parts.ncf->knows(item)) named.emplace_back(parts.cells.catalog().name(item), item);
    }
  }
  std::ranges::sort(named);
  std::vector<float> vector;
  for (const auto& [name, id] : named) {
    if (!(of_users ? parts.ncf->export_user(id, vector) : parts.ncf->export_item(id, vector))) continue;
    write(fmt::format(R"({{"kind":"{}_embeddings","id":{},"seq":{},"vector":[{}]}})", of_users ? "user" : "item",
                      json_string(name), parts.seq, fmt::join(vector, ",")));
  }
}

}  // namespace freshet
