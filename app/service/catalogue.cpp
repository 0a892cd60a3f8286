#include "app/service/catalogue.h"

#include <boost/crc.hpp>

#include "connectors/formats/event_json.h"
#include "connectors/formats/list_json.h"

namespace freshet {
namespace {

class CatalogueLists final : public ListSink {
 public:
  explicit CatalogueLists(Sink& sink) : sink_(sink) {}

  void publish(std::span<const List> lists) override {
    for (const List& list : lists) {
      OutputRecord record{&list};
      encode_list(list, record.json);
      sink_.write({&record, 1});
    }
  }

 private:
  Sink& sink_;
};

}  // namespace

void apply_catalogue(std::vector<Event> items, Engine& engine, Sink& sink) {
  if (items.empty()) return;
  boost::crc_32_type crc;
  for (const Event& item : items) {
    const std::string json = encode_event(item);
    crc.process_bytes(json.data(), json.size());
  }
  const std::string checksum = std::to_string(crc.checksum());
  if (std::exchange(engine.bookmarks()["catalogue"], checksum) == checksum) return;
  CatalogueLists lists(sink);
  sink.begin_round();
  engine.apply({std::move(items), 0}, lists);
  sink.end_round();
}

}  // namespace freshet
