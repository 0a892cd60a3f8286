#pragma once

#include "engine/reader.h"

namespace freshet {

// One line of JSON for each item or user that has an NCF vector, sorted by id, without its line end:
//   {"kind":"item_embeddings","id":"m7","seq":5120,"vector":[0.25,-1.5]}
// Throws UsageError if ncf.model is off.
void export_vectors(const Reader& reader, Axis axis, const std::function<void(std::string_view line)>& write);

}  // namespace freshet
