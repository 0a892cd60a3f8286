#include "app/export/vector_export.h"

#include <gmock/gmock.h>

#include "engine/base/errors.h"
#include "engine/engine.h"
#include "tests/support/memory_store.h"

namespace freshet::testing {
namespace {

struct NoLists : ListSink {
  void publish(std::span<const List> /*lists*/) override {}
};

std::vector<std::string> exported_after_a_round(NcfModel model, Axis axis) {
  MemoryStore store;
  Workers workers(1);
  Engine engine({.ncf = {.model = model, .factors = 2}}, store, workers);
  NoLists sink;
  engine.apply({{{Action::kInteract, "zoe", "m\"9"},
                 {Action::kInteract, "ann", "a1"},
                 {Action::kInteract, "bob", "gone"},
                 {Action::kDeleteUser, "bob"}},
                4},
               sink);
  std::vector<std::string> lines;
  export_vectors(engine.reader(), axis, [&](std::string_view line) { lines.emplace_back(line); });
  return lines;
}

TEST(VectorExport, GivesTheLiveOnesSortedById) {
  using ::testing::ElementsAre, ::testing::MatchesRegex, ::testing::StartsWith;
  EXPECT_THAT(
      exported_after_a_round(NcfModel::kMf, Axis::kItem),
      ElementsAre(MatchesRegex(R"(\{"kind":"item_embeddings","id":"a1","seq":4,"vector":\[([-.0-9e]+,){3}1\]\})"),
                  StartsWith(R"({"kind":"item_embeddings","id":"m\"9")")));
  EXPECT_THAT(exported_after_a_round(NcfModel::kMf, Axis::kUser),
              ElementsAre(StartsWith(R"({"kind":"user_embeddings","id":"ann")"),
                          StartsWith(R"({"kind":"user_embeddings","id":"zoe")")));
  EXPECT_THROW(exported_after_a_round(NcfModel::kOff, Axis::kItem), UsageError);
}

}  // namespace
}  // namespace freshet::testing
