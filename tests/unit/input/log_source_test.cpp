#include "connectors/files/log_source.h"

#include <sys/stat.h>
#include <zstd.h>

#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include <thread>

#include "connectors/files/item_file.h"
#include "connectors/files/pair_reader.h"
#include "connectors/kafka/event_producer.h"
#include "engine/base/errors.h"
#include "tests/support/scratch_dir.h"
#include "tests/unit/input/input_support.h"

namespace freshet::testing {
namespace {

std::string gzipped(const std::string& content) {
  std::string packed;
  boost::iostreams::filtering_ostream stream;
  stream.push(boost::iostreams::gzip_compressor());
  stream.push(boost::iostreams::back_inserter(packed));
  stream << content;
  stream.reset();
  return packed;
}

std::vector<std::string> drain_source(LogSource& source) {
  std::vector<std::string> events;
  Batch batch;
  for (source.read(batch, 1000); batch.records > 0; source.read(batch, 1000)) {
    for (const Event& event : batch.events) events.push_back(brief(event));
  }
  return events;
}

TEST(LogSource, FillsBatchesAcrossFilesAndCountsBadRows) {
  const ScratchDir dir;
  LogSource source({dir.write("a.csv", "user,item,type\n1,a,view\n\n1,b,ping\n"), dir.write("empty", ""),
                    dir.write("b", gzipped("{\"user\":2,\"item\":\"c\"}\n{\"user\":2}\n"))},
                   {}, {}, kInputNow);
  Batch batch;
  source.read(batch, 3);
  EXPECT_EQ(batch.records, 3);
  ASSERT_EQ(batch.events.size(), 2);
  EXPECT_EQ(brief(batch.events[1]), "2 c");
  source.read(batch, 3);
  EXPECT_EQ(batch.records, 1);
  EXPECT_THAT(drain_source(source), IsEmpty());
  EXPECT_EQ(source.rejected(), 2);
  EXPECT_EQ(source.summary(), "2 rows rejected: 1 unknown_type (1 ping), 1 missing_field");
  EXPECT_GT(source.bytes_total(), 0);
  EXPECT_EQ(source.bytes_read(), source.bytes_total());
}

TEST(LogSource, ChecksEveryFileBeforeItReadsOne) {
  const ScratchDir dir;
  const std::string good = dir.write("good.csv", "user,item\n1,2\n");
  EXPECT_THROW(LogSource({good, dir / "missing"}, {}, {}, 0), FatalError);
  EXPECT_THROW(LogSource({good, dir / "."}, {}, {}, 0), FatalError);
  EXPECT_THROW(LogSource({good, dir.write("odd.csv", "who,what\n1,2\n")}, {}, {}, 0), UsageError);
}

TEST(LogSource, AGzipFileCutAnywhereIsAnError) {
  const ScratchDir dir;
  const std::string first = gzipped("user,item\n1,2\n"), both = first + gzipped("3,4\n");
  const auto read = [&dir](const std::string& content) {
    LogSource source({dir.write("log", content)}, {}, {}, 0);
    return drain_source(source);
  };
  EXPECT_THAT(read(both), ElementsAre("1 2", "3 4"));
  for (std::size_t size = 2; size < both.size(); ++size) {
    if (size == first.size()) continue;
    EXPECT_THROW(read(both.substr(0, size)), FatalError) << size;
  }
  std::string flipped = first;
  flipped[first.size() - 6] ^= 1;
  EXPECT_THROW(read(flipped), FatalError);
}

TEST(LogSource, AZstdFileCutAnywhereIsAnError) {
  const auto packed = [](const std::string& content) {
    std::string bytes(ZSTD_compressBound(content.size()), '\0');
    bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), content.data(), content.size(), 1));
    return bytes;
  };
  const std::string first = packed("user,item\n1,2\n"), both = first + packed("3,4\n");
  EXPECT_THAT(read_log(both), ElementsAre("1 2", "3 4"));
  for (std::size_t size = 4; size < both.size(); ++size) {
    if (size == first.size()) continue;
    EXPECT_THROW(read_log(both.substr(0, size)), FatalError) << size;
  }
  EXPECT_THAT(read_log(first + packed(std::string(3 * kMiB, '\n') + "5,6")), ElementsAre("1 2", "5 6"));
}

TEST(LogSource, ReadsAPipeThatTrickles) {
  const ScratchDir dir;
  ASSERT_EQ(mkfifo((dir / "pipe").c_str(), 0600), 0);
  LogSource source({dir / "pipe"}, {}, {}, 0);
  const std::jthread writer([&dir] {
    std::ofstream pipe(dir / "pipe");
    for (const char byte : gzipped("1::2::5\n3::4::1\n")) pipe << byte << std::flush;
  });
  EXPECT_THAT(drain_source(source), ElementsAre("1 2 =500", "3 4 =100"));
  EXPECT_EQ(source.bytes_total(), 0);
}

TEST(LogSource, RealLogsReadAsTheyAre) {
  const char* folder = std::getenv("REAL_LOGS");
  if (folder == nullptr) GTEST_SKIP() << "REAL_LOGS is not set";
  for (const auto& [name, rows] :
       {std::pair("/ml-100k.tsv.gz", 100'000), {"/movietweetings.dat.gz", 100'000}, {"/deskdrop.csv.gz", 72'312}}) {
    LogSource source({std::string(folder) + name}, {}, {}, kInputNow);
    EXPECT_EQ(drain_source(source).size(), rows) << name;
  }
  const ItemFile titles = read_item_file(std::string(folder) + "/movietweetings-titles.dat.gz");
  EXPECT_GE(titles.events.size(), 10'506);
  EXPECT_EQ(titles.rejected, 0);
}

TEST(PairReader, ReadsChunksWithOrWithoutAHeader) {
  const ScratchDir dir;
  for (const char* content : {"ann,cup\nbob,pot\neve,cup\n", "Item;User;rating\ncup;ann;x\npot;bob;\ncup;eve;1\n",
                              "ann\tcup\t5\nbob\tpot\t1\neve\tcup\t2\n"}) {
    PairReader reader(dir.write("pairs", content));
    std::vector<std::string> chunks;
    for (std::vector<UserItem> pairs; reader.read(pairs, 2);) {
      chunks.emplace_back();
      for (const UserItem& pair : pairs) chunks.back() += pair.user + '/' + pair.item + ' ';
    }
    EXPECT_THAT(chunks, ElementsAre("ann/cup bob/pot ", "eve/cup ")) << content;
    EXPECT_EQ(reader.rejected(), 0);
  }
}

TEST(ItemFile, ReadsEachUsualLayout) {
  const ScratchDir dir;
  for (const char* content :
       {"movieId,title,genres\n01,\"\"\"Up\"\", again: 2\",Comedy|Short\n", "01::\"Up\", again: 2::Comedy|Short\n",
        "type\tid\tname\tcategory\tdate\nFilm\t01\t\"Up\", again: 2\tComedy|Short\t2999\n",
        R"({"item":"01","title":"\"Up\", again: 2","tags":["Comedy","Short"]})"}) {
    const ItemFile items = read_item_file(dir.write("items", content));
    ASSERT_EQ(items.events.size(), 1) << content;
    EXPECT_THAT(encode_event(items.events[0]),
                StartsWith(R"({"item":"01","type":"item","title":"\"Up\", again: 2","tags":["Comedy","Short"])"));
  }
  const ItemFile stock = read_item_file(dir.write("items", "sku,in stock\na,No\nb,perhaps\n"));
  EXPECT_EQ(stock.events.at(0).details->available, false);
  EXPECT_EQ(stock.rejected, 1);
}

TEST(Sending, PurchasesWithoutATimeDoNotBecomeOneOrder) {
  std::vector<Event> events = {
      {.item = "a", .time = kSecond}, {.item = "b", .type = "purchase"}, {.item = "b", .type = "purchase"}};
  std::optional<Time> newest;
  for (std::size_t at = 0; at < events.size(); ++at) fill_in_time(events[at], at, newest);
  EXPECT_EQ(events[2].time, kSecond);
  EXPECT_NE(events[1].order, events[2].order);
}

}  // namespace
}  // namespace freshet::testing
