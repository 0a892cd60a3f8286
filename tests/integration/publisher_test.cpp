#include <gmock/gmock.h>

#include "tests/integration/guide.h"

namespace freshet::testing {
namespace {

TEST(PublisherGuide, WorksAsItsPageSays) {
  using ::testing::ContainsRegex;
  const Outcome outcome = follow_guide("docs/publisher.md");
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  for (const char* pattern :
       {"\"clicks\":[0-9]+.\na[0-9]+\tsport\t[^\n]*\n[^\n]*\na[0-9]+\tculture\t",
        "\"events\":1.\n(a[0-9]+\t(politics|business)\t[^\n]*\n){5}", R"("place":1,"impressions":301,)",
        "\"events\":1.\nb1\tpolitics\tGovernment resigns", "50 readers, first r", "most clicked lately", "country +0"})
    EXPECT_THAT(outcome.out, ContainsRegex(pattern));
}

}  // namespace
}  // namespace freshet::testing
