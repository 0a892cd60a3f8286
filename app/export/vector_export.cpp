#include "app/export/vector_export.h"

#include <fmt/format.h>

#include "connectors/formats/list_json.h"

namespace freshet {

void export_vectors(const Reader& reader, Axis axis, const std::function<void(std::string_view line)>& write) {
  reader.for_each_vector(axis, [&](const std::string& id, std::span<const float> vector) {
    write(fmt::format(R"({{"kind":"{}_embeddings","id":{},"seq":{},"vector":[{}]}})",
                      axis == Axis::kUser ? "user" : "item", json_string(id), reader.seq(), fmt::join(vector, ",")));
  });
}

}  // namespace freshet
