#include "connectors/files/json_framer.h"
#include "connectors/formats/json_decoder.h"

namespace freshet {
namespace {

// A file has no keys, so a field that comes only from the key is looked for under its common names.
InputSettings without_key_paths(InputSettings settings) {
  for (std::vector<std::string>& paths : settings.sources) {
    std::erase_if(paths, [](const std::string& path) { return path.starts_with("$key"); });
  }
  return settings;
}

class JsonRows : public RowReader {
 public:
  JsonRows(LineReader& lines, const FileLayout& layout, const InputSettings& settings, const EventTypes& types,
           Content content)
      : framer_(lines, layout.format), decoder_(without_key_paths(settings), types, content) {}

  bool next(Time now, std::vector<Event>& events, Row& row) override {
    std::string_view json;
    if (!framer_.next(json, row)) return false;
    if (!row.rejection) row.rejection = decoder_.decode(json, "", {now, std::nullopt}, events);
    return true;
  }

  const CatalogueColumns& catalogue_columns() const override { return decoder_.catalogue_columns(); }

 private:
  JsonFramer framer_;
  JsonDecoder decoder_;
};

}  // namespace

std::unique_ptr<RowReader> read_json_rows(LineReader& lines, const FileLayout& layout, const InputSettings& settings,
                                          const EventTypes& types, Content content) {
  return std::make_unique<JsonRows>(lines, layout, settings, types, content);
}

}  // namespace freshet
