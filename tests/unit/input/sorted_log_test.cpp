#include "connectors/sorting/sorted_log.h"

#include <random>

#include "connectors/files/log_source.h"
#include "engine/base/errors.h"
#include "tests/support/scratch_dir.h"
#include "tests/unit/input/input_support.h"

namespace freshet::testing {
namespace {

using KeyedValues = std::vector<std::pair<std::int64_t, std::string>>;

std::vector<std::string> sorted_within(const KeyedValues& values, std::size_t memory_bytes, const std::string& folder) {
  ExternalSort sort(memory_bytes, folder);
  for (const auto& [key, value] : values) sort.add(key, value);
  std::vector<std::string> sorted;
  while (const auto value = sort.next()) sorted.emplace_back(*value);
  return sorted;
}

// The sizes give one run, one merge, and merges of merges with values longer than the memory.
TEST(ExternalSort, IsStableAtAnyMemory) {
  const ScratchDir dir;
  std::mt19937_64 random(1);
  KeyedValues values;
  for (int at = 0; at < 20'000; ++at) {
    const std::string value = at % 7 == 0 ? "" : std::to_string(at) + std::string(at % 9000 == 1 ? 9000 : 0, 'x');
    values.emplace_back(static_cast<std::int64_t>(random() % 500) - 250, value);
  }
  KeyedValues in_order = values;
  std::ranges::stable_sort(in_order, {}, &KeyedValues::value_type::first);
  std::vector<std::string> expected;
  for (const auto& value : in_order) expected.push_back(value.second);
  for (const std::size_t memory_bytes : {4 * kMiB, kMiB / 2, kMiB / 256}) {
    EXPECT_TRUE(sorted_within(values, memory_bytes, dir / "") == expected) << memory_bytes;
    EXPECT_TRUE(sorted_within(in_order, memory_bytes, dir / "") == expected) << memory_bytes;
  }
  EXPECT_THAT(sorted_within({}, kMiB, dir / ""), IsEmpty());
}

TEST(ExternalSort, NeedsTheDiskOnlyBeyondItsMemoryAndLeavesNoName) {
  const ScratchDir dir;
  const KeyedValues values(1000, {1, "ann"});
  EXPECT_EQ(sorted_within(values, kMiB, dir / "missing").size(), 1000);
  EXPECT_THAT([&] { sorted_within(values, 1024, dir / "missing"); },
              ::testing::ThrowsMessage<FatalError>(HasSubstr(dir / "missing")));

  SpillFile file(dir / "");
  file.append(std::string(kMiB, 'x'));
  EXPECT_TRUE(std::filesystem::is_empty(dir / ""));
}

TEST(SortedLog, CutsRoundsOfLargeRecordsShortAndLosesNone) {
  struct Described final : Source {
    void read(Batch& batch, std::size_t /*max_records*/) override {
      batch = {};
      if (made < 1000)
        batch = {{{.action = Action::kDescribeItem, .item = std::to_string(made++), .details = details}}, 1};
    }
    std::shared_ptr<ItemDetails> details = std::make_shared<ItemDetails>();
    std::size_t made = 0;
  };
  const ScratchDir dir;
  for (const std::size_t size : {10, 40'000}) {
    Described source;
    source.details->attributes["text"] = AttributeValue::text(std::string(size, 'x'));
    SortedLog sorted(source, kMiB, dir / "", [](const Batch&) { return true; });
    std::size_t read = 0, rounds = 0;
    Batch batch;
    for (sorted.read(batch, 10'000); batch.records > 0; sorted.read(batch, 10'000), ++rounds) {
      EXPECT_LT(batch.records * size, 16 * kMiB);
      for (const Event& event : batch.events) ASSERT_EQ(event.item, std::to_string(read++));
    }
    EXPECT_EQ(read, source.made);
    EXPECT_EQ(rounds == 1, size == 10);
  }
}

TEST(SortedLog, KeepsRecordsWholeAndThoseWithoutATimeAtTheNewestSoFar) {
  const ScratchDir dir;
  const std::string first = dir.write("first.jsonl", R"({"user":"a","item":"x"}
{"user":"b","item":"x","time":30}
{"user":"c","item":"x","time":10}
{"user":"d","item":"x"}
not an event
[{"user":"e","item":"x","time":5},{"user":"f","item":"x","time":20}]
)");
  LogSource log({first, dir.write("second.csv", "user,item,time\ng,x,30\nh,x,10\n")}, {}, {}, kInputNow);
  SortedLog sorted(log, kMiB, dir / "", [](const Batch&) { return true; });
  std::vector<std::string> rounds;
  std::vector<std::uint64_t> to_come;
  Batch batch;
  for (sorted.read(batch, 3); batch.records > 0; sorted.read(batch, 3)) {
    rounds.push_back(std::to_string(batch.records) + " ");
    for (const Event& event : batch.events) rounds.back() += event.user;
    to_come.push_back(batch.interactions_to_come);
  }
  EXPECT_THAT(rounds, ElementsAre("3 ach", "3 efbd", "2 g"));
  EXPECT_THAT(to_come, ElementsAre(5, 1, 0));
}

TEST(SortedLog, AnErasureStaysBehindTheEarlierRowsThatItCovers) {
  const ScratchDir dir;
  LogSource log({dir.write("log.csv", "user,item,type,time\nann,a,view,9000\nann,b,view,600\nann,,delete_user,5\n")},
                {}, {}, kInputNow);
  Batch batch;
  SortedLog(log, kMiB, dir / "", [](const Batch&) { return true; }).read(batch, 3);
  std::vector<std::string> events;
  std::ranges::transform(batch.events, std::back_inserter(events), brief);
  EXPECT_THAT(events, ElementsAre("ann b view @600", "ann delete_user @5", "ann a view @9000"));
}

TEST(SortedLog, GivesBackEveryFieldAndStopsWhenTold) {
  const ScratchDir dir;
  const std::vector<std::string> lines = {
      R"({"user":"ann","item":"cup","type":"view","rating":-2.5,"time":"1969-05-01T00:00:00Z"})",
      R"({"item":"cup","type":"item","title":"Cup","tags":["a","b"],"available":false})",
      R"({"item":"cup","type":"item","tags":[]})", R"({"user":"ann","type":"delete_user"})"};
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  LogSource log({dir.write("log.jsonl", text + text)}, {}, {}, kInputNow);
  std::vector<Time> arrivals;
  SortedLog sorted(log, 64, dir / "", [&](const Batch& record) {
    arrivals.push_back(record.events.at(0).arrived);
    return arrivals.size() < lines.size();
  });
  Batch batch;
  sorted.read(batch, 100);
  ASSERT_EQ(batch.events.size(), lines.size());
  for (std::size_t at = 0; at < lines.size(); ++at) {
    EXPECT_EQ(encode_event(batch.events[at]), lines[at]);
    EXPECT_EQ(batch.events[at].arrived, arrivals[at]);
    EXPECT_EQ(arrivals[at] / kDay, kInputNow / kDay);
  }
}

}  // namespace
}  // namespace freshet::testing
