#include <gmock/gmock.h>

#include "connectors/formats/list_json.h"
#include "tests/support/stream_check.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::StartsWith;

struct CompactedTopic final : ListSink {
  void publish(std::span<const List> published) override {
    for (const List& list : published) {
      const std::string key = std::string(name_of(list.kind)) + ":" + list.id;
      encode_list(list, lists[key]);
      if (list.is_tombstone()) lists.erase(key);
    }
  }

  std::map<std::string, std::string> lists;
};

// Every crash test rests on this oracle, so it must miss no kind of list.
TEST(TopicOracle, NoticesEachKindOfListThatIsMissing) {
  const std::vector<Event> events = churning_events(1, 200, 10, 20);
  TestEngine engine(stream_settings());
  CompactedTopic topic;
  engine->apply({events, events.size()}, topic);
  engine->settle(topic);
  ASSERT_THAT(topic_differences(topic.lists, events), IsEmpty());
  for (const char* kind : {"recommendations:", "trending:all"}) {
    std::map<std::string, std::string> lists = topic.lists;
    lists.erase(lists.lower_bound(kind));
    EXPECT_THAT(topic_differences(lists, events), Contains(StartsWith(std::string("missing: ") + kind)));
  }
}

}  // namespace

}  // namespace freshet::testing
