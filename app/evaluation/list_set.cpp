#include "app/evaluation/list_set.h"

#include <fmt/format.h>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>

#include "connectors/files/line_reader.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet::evaluation {
namespace {

// This is more than the longest list that the settings allow.
constexpr std::size_t kMostOutputLineBytes = 8 * kMiB;

std::string text_at(const boost::json::value& object, const char* name) {
  const boost::json::string& text = object.at(name).as_string();
  return {text.data(), text.size()};
}

// Throws if the text is not an output record.
void apply_output_record(std::string_view text, const std::set<ListKey>& kinds, ListSet& lists) {
  boost::json::monotonic_resource memory(4 * text.size());
  const boost::json::value record = boost::json::parse(text, &memory);
  const ListKey key = ListKey::of(text_at(record, "kind"), text_at(record, "id")).value();
  if (!kinds.empty() && !kinds.contains(kind_of(key))) return;
  if (key.kind == ListKind::kUnavailable && !record.as_object().contains("list")) {
    lists[key].clear();
  } else if (record.at("list").is_null()) {
    lists.erase(key);
  } else {
    std::vector<KeptEntry>& entries = lists[key];
    entries.clear();
    for (const boost::json::value& entry : record.at("list").as_array())
      entries.push_back({text_at(entry, "id"), entry.at("score").to_number<double>()});
  }
}

}  // namespace

void keep_list(const List& list, ListSet& lists) {
  std::vector<KeptEntry>& entries = lists[list];
  for (const ListEntry& entry : list.entries) entries.push_back({std::string(entry.id), entry.score});
}

ListSet read_output_file(const std::string& path, const std::set<ListKey>& kinds) {
  ListSet lists;
  LineReader reader{InputFile(path)};
  std::string text;
  for (Line line; reader.next(line);) {
    text += line.text;
    if (line.cut && text.size() <= kMostOutputLineBytes) continue;
    try {
      if (!trimmed(text).empty()) apply_output_record(text, kinds, lists);
    } catch (const std::exception&) {
      throw FatalError(
          fmt::format("{}, line {}: this is not a whole output record. Give a state folder, or a file "
                      "that `replay --out` or `dump` wrote",
                      reader.file().name(), line.number));
    }
    text.clear();
  }
  return lists;
}

}  // namespace freshet::evaluation
