// The Python package's tests try every Arrow type. These put the plumbing under the sanitizers.

#include <gmock/gmock.h>

#include <array>

#include "connectors/arrow/arrow_table.h"
#include "connectors/common/host.h"
#include "connectors/files/line_reader.h"
#include "connectors/files/log_source.h"

namespace freshet::testing {
namespace {

// Supplies the input "frame": two batches, each with the users ann, null and bob and the items 7, 8 and -9.
class FrameHost final : public Host {
 public:
  bool supplies(const std::string& name) const override { return name == "frame"; }
  std::unique_ptr<ByteSource> take_bytes(const std::string&) override { return nullptr; }
  void log(Level, const std::string&) override {}
  void progress(std::string_view, std::uint64_t, std::uint64_t) override {}
  void reject(const std::string&, std::uint64_t line, const Rejection&) override { rejected.push_back(line); }

  std::unique_ptr<ArrowTable> take_table(const std::string& name) override {
    ArrowArrayStream stream{give_schema, give_batch, nullptr, release<ArrowArrayStream>, this};
    ++unreleased;
    return std::make_unique<ArrowTable>(name, stream);
  }

  std::vector<std::uint64_t> rejected;
  int unreleased = 0;

 private:
  template <class Structure>
  static void release(Structure* structure) {
    --static_cast<FrameHost*>(structure->private_data)->unreleased;
  }

  static int give_schema(ArrowArrayStream* stream, ArrowSchema* schema) {
    static ArrowSchema user{"u", "user"}, item{"s", "item"};
    static std::array children = {&user, &item};
    *schema = {"+s", "", nullptr, 0, 2, children.data(), nullptr, release<ArrowSchema>, stream->private_data};
    ++static_cast<FrameHost*>(stream->private_data)->unreleased;
    return 0;
  }

  static int give_batch(ArrowArrayStream* stream, ArrowArray* batch) {
    static constexpr std::uint8_t kValid = 0b101;
    static constexpr std::array<std::int32_t, 4> kOffsets = {0, 3, 3, 6};
    static constexpr std::array<std::int16_t, 4> kItems = {0, 7, 8, -9};
    static std::array<const void*, 3> texts = {&kValid, kOffsets.data(), "annbob"}, numbers = {nullptr, kItems.data()};
    static ArrowArray user{3, 1, 0, 3, 0, texts.data()}, item{3, 0, /*offset=*/1, 2, 0, numbers.data()};
    static std::array children = {&user, &item};
    auto& host = *static_cast<FrameHost*>(stream->private_data);
    if (host.batches_++ == 2) return 0;
    *batch = {3, 0, 0, 1, 2, numbers.data(), children.data(), nullptr, release<ArrowArray>, &host};
    ++host.unreleased;
    return 0;
  }

  int batches_ = 0;
};

TEST(ArrowInput, RowsBecomeEventsAndTheHostHearsOfBadOnes) {
  FrameHost host;
  LogSource source({"frame"}, {}, {}, 0);
  Batch batch;
  source.read(batch, 100);
  std::vector<std::string> pairs;
  pairs.reserve(batch.events.size());
  for (const Event& event : batch.events) pairs.push_back(event.user + " " + event.item);
  EXPECT_THAT(pairs, ::testing::ElementsAre("ann 7", "bob -9", "ann 7", "bob -9"));
  EXPECT_THAT(host.rejected, ::testing::ElementsAre(2, 5));
  EXPECT_EQ(host.unreleased, 0);
}

TEST(ArrowInput, ItsBytesAreJsonLines) {
  FrameHost host;
  LineReader lines{InputFile("frame")};
  Line line;
  ASSERT_TRUE(lines.next(line) && lines.next(line));
  EXPECT_EQ(line.text, R"({"user":null,"item":8})");
}

}  // namespace
}  // namespace freshet::testing
