#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

class TrainCommand : public ::testing::Test {
 protected:
  void replay(const Words& settings) {
    const std::string log = run_freshet({"generate", "--events", "1500"}).out;
    ASSERT_EQ(run_freshet(Words{"replay", "-", "--state", state_} + settings, log).status, 0);
  }
  Outcome train(const Words& arguments) { return run_freshet(Words{"train", "--state", state_} + arguments); }
  std::string lists() { return run_freshet({"dump", "--state", state_, "--kind", "embedding_neighbors"}).out; }

  ScratchDir folder_;
  const std::string state_ = folder_ / "state";
};

TEST_F(TrainCommand, ReportsEachEpochAndStoresTheModel) {
  replay({"--set", "ncf.model=neumf"});
  const std::string before = lists();
  const Outcome outcome = train({"--pretrain", "1", "--epochs", "2"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("Pretraining epoch 1 of 1: loss 0."));
  EXPECT_THAT(outcome.err, HasSubstr("Epoch 2 of 2: loss 0."));
  EXPECT_EQ(outcome.out, "");
  const std::string after = lists();
  EXPECT_NE(after, "");
  EXPECT_NE(after, before);
}

TEST_F(TrainCommand, SaysWhatToDoWhenItCannotTrain) {
  replay({"--set", "ncf.model=off"});
  const Outcome off = train({"--epochs", "1"});
  EXPECT_EQ(off.status, 2);
  EXPECT_THAT(off.err, HasSubstr("--set ncf.model=mf"));
  EXPECT_EQ(train({"--epochs", "0", "--set", "ncf.model=mf"}).status, 2);
  EXPECT_THAT(train({"--epochs", "1", "--pretrain", "1", "--set", "ncf.model=mf"}).err, HasSubstr("only NeuMF"));
  EXPECT_EQ(train({"--epochs", "1", "--set", "ncf.model=mf"}).status, 0);
  EXPECT_NE(lists(), "");
}

}  // namespace
}  // namespace freshet::testing
