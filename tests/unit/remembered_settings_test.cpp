#include "app/settings/remembered_settings.h"

#include <gmock/gmock.h>

#include "app/service/reading_rules.h"
#include "app/service/stored_progress.h"
#include "engine/base/errors.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class RememberedSettings : public ::testing::Test {
 protected:
  // As a command would leave the state. Release 0.1 remembered no names.
  void use(const SettingValues& given, Input input, bool remembers = true) {
    const Settings settings = Settings::from(given);
    Engine engine(settings.engine, store, workers, {.allow_discard = true});
    if (remembers) remember_settings(given, input, engine.metadata());
    if (input == Input::kTopics) {
      note_reading_rules(settings, engine);
      InputProgress{"cluster", {{{settings.kafka.inputs.front(), 0}, {}}}}.save(engine.metadata());
    }
    engine.checkpoint();
  }
  std::string refusal(const SettingValues& given, Input input) const {
    try {
      refuse_forgotten_settings(store, given, input);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "";
  }

  MemoryStore store;
  Workers workers{1};
};

TEST_F(RememberedSettings, APresetStandsForItsOwnSettings) {
  const SettingValues given = {{"input.preset", "shopify"}, {"types.gift", "like"}};
  use(given, Input::kFiles);
  use(given, Input::kTopics);
  EXPECT_EQ(refusal(given, Input::kFiles), "");
  EXPECT_EQ(refusal(given, Input::kTopics), "");
  EXPECT_THAT(refusal({}, Input::kTopics), HasSubstr("given: input.preset=shopify; types.gift=like."));
}

TEST_F(RememberedSettings, OneOfTheEngineMustBeNamedAgainWithAnyValue) {
  use({{"ncf.factors", "8"},
       {"weights.rsvp", "2"},
       {"recommend.repeat_after.View", "1d"},
       {"neighbors.k", "30"},
       {"threads", "1"}},
      Input::kFiles);
  for (const Input input : {Input::kNone, Input::kFiles, Input::kTopicRange, Input::kTopics})
    EXPECT_THAT(refusal({}, input), HasSubstr(": ncf.factors=8; recommend.repeat_after.view=1d; weights.rsvp=2. "));
  const SettingValues changed = {
      {"ncf.factors", "auto"}, {"weights.rsvp", "3"}, {"recommend.repeat_after.VIEW", "never"}};
  EXPECT_EQ(refusal(changed, Input::kTopics), "");
  use(changed, Input::kTopics);
  EXPECT_EQ(refusal({{"weights.rsvp", "3"}}, Input::kTopics), "") << "the others are back at their defaults";
}

TEST_F(RememberedSettings, TheInputOfATopicAndOfFilesAreKeptApart) {
  use({{"input.user", "kunde"}, {"input.filter", "shop=de"}}, Input::kFiles);
  EXPECT_EQ(refusal({}, Input::kTopics), "");
  EXPECT_THAT(refusal({}, Input::kFiles), HasSubstr(": input.filter=shop=de. "));

  use({{"input.item", "sku"}, {"input.filter", "bot!=true"}}, Input::kTopics);
  use({{"input.filter", ""}}, Input::kFiles);
  EXPECT_EQ(refusal({}, Input::kFiles), "");
  for (const Input input : {Input::kTopicRange, Input::kTopics}) {
    EXPECT_THAT(refusal({{"input.item", "sku"}}, input), HasSubstr(": input.filter=bot!=true. "));
    EXPECT_EQ(refusal({{"input.item", "id"}, {"input.filter", ""}}, input), "");
  }
  EXPECT_EQ(refusal({{"kafka.input", "archive"}}, Input::kTopicRange), "");
  EXPECT_THAT(refusal({{"kafka.input", "next"}}, Input::kTopics), HasSubstr("input.item=sku"));
}

TEST_F(RememberedSettings, TheTopicAndTheRegistryAreNamedButNoCredentialIsStored) {
  use({{"kafka.input", "clicks"},
       {"input.registry.url", "https://ann:secret-1@registry.example"},
       {"input.registry.token", "secret-2"},
       {"kafka.client.sasl.password", "secret-3"},
       {"http.token", "secret-4-secret-4"}},
      Input::kTopics);
  EXPECT_THAT(refusal({}, Input::kTopics),
              HasSubstr(": input.registry.url=https://registry.example; kafka.input=clicks. "));
  std::string stored;
  store.scan("", [&](std::string_view, std::string_view value) { stored += value; });
  EXPECT_THAT(stored, ::testing::AllOf(HasSubstr("registry.example"), Not(HasSubstr("secret"))));
}

TEST_F(RememberedSettings, AStateWithoutNamesStillNoticesAForgottenSetting) {
  use({{"window", "9d"}}, Input::kTopics, /*remembers=*/false);
  EXPECT_THAT(refusal({}, Input::kTopics), HasSubstr("window=9d"));
}

TEST_F(RememberedSettings, AnExperimentsFiguresAreNotDroppedUnasked) {
  SettingValues given = {{"scenarios.b.k", "5"},
                         {"experiments.trial.scenario", "default"},
                         {"experiments.trial.arms.default", "1"},
                         {"experiments.trial.arms.b", "1"}};
  {
    Engine engine(EngineSettings::from(given), store, workers, {});
    LastLists output;
    engine.apply({{{.user = "kim", .item = "tea"}}, 1}, output);
    engine.checkpoint();
  }
  EXPECT_THROW(refuse_forgotten_experiments(store, {{"scenarios.other.k", "5"}}), UsageError);
  given["scenarios.other.k"] = "5";
  EXPECT_NO_THROW(refuse_forgotten_experiments(store, given));
  given["scenarios.b.k"] = "6";
  EXPECT_THROW(refuse_forgotten_experiments(store, given), UsageError);
}

}  // namespace
}  // namespace freshet::testing
