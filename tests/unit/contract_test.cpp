// What every model, candidate source and feature extractor must hold to. A new one is covered without a line here.

#include <gtest/gtest.h>

#include <thread>

#include "connectors/formats/list_json.h"
#include "engine/ranking/blend.h"
#include "engine/ranking/blend_parts.h"
#include "engine/ranking/recommender.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

const SettingValues kEveryModel = {
    {"publish.kinds", "item_neighbors,user_neighbors,recommendations,trending,embedding_neighbors"},
    {"publish.neighbors", "every_round"},
    {"recommend.repeat_after.view", "1h"},
    {"scenarios.home", ""},
    {"window", "10h"}};

// Each history has deletes of every kind, repeats and late events, and then an ending.
struct Story {
  std::string name;
  std::vector<Event> events;
};

std::vector<Story> stories() {
  const std::vector<Event> mixed = random_events(5, 900, 25, 40);
  std::vector<Story> all = {{"deletes", mixed}, {"duplicates", mixed}, {"erasure", mixed}, {"expiry", mixed}};
  all[1].events.insert(all[1].events.end(), mixed.end() - 300, mixed.end());
  for (const Event& event : std::span(mixed).last(10)) {
    if (!event.user.empty()) all[2].events.push_back(events_from(event.user + " - delete_user").at(0));
  }
  Time newest = kNever;
  for (const Event& event : mixed) newest = std::max(newest, event.time.value_or(kNever));
  for (Event event : random_events(6, 200, 10, 15)) {
    event.time = newest += 4 * kMinute;
    all[3].events.push_back(event);
  }
  // Visitors from two countries are shown four items each, and click one of their country's two.
  all.push_back({"page", mixed});
  for (int visit = 0; visit < 100; ++visit) {
    const std::string user = "visitor" + std::to_string(visit), liked = "i" + std::to_string(visit % 4);
    const auto context = std::make_shared<AttributeValues>(
        AttributeValues{{"country", AttributeValue::text(visit % 2 == 0 ? "DE" : "US")}});
    Event event{.action = Action::kImpression, .user = user, .time = newest + visit * kSecond, .scenario = "home"};
    event.context = context;
    for (const char* item : {"i0", "i1", "i2", "i3"}) all.back().events.emplace_back(event).item = item;
    all.back().events.push_back(
        {.user = user, .item = liked, .type = "click", .time = *event.time + 1, .context = context});
  }
  return all;
}

void apply_in_rounds(TestEngine& engine, const std::vector<Event>& events, const std::function<void()>& between = {}) {
  for (std::size_t at = 0; at < events.size(); at += 50) {
    const auto round = std::span(events).subspan(at, std::min<std::size_t>(50, events.size() - at));
    engine.apply({round.begin(), round.end()});
    if (between) between();
  }
  engine->settle(engine.output);
}

TEST(ModelContract, EachEqualsItsRecomputationAfterEveryRound) {
  for (const Story& story : stories()) {
    SCOPED_TRACE(story.name);
    TestEngine engine(kEveryModel);
    apply_in_rounds(engine, story.events, [&] { ASSERT_EQ(engine->verify(), std::vector<std::string>()); });
  }
}

TEST(ModelContract, NoneIsChangedByRestartsEvictionOrThreads) {
  TestEngine plain(kEveryModel), restarted(kEveryModel), evicted(kEveryModel, {.cache_bytes = 1000}),
      threaded(kEveryModel, {}, 3);
  // The first story is the start of all the others, so it is told once, and their endings follow one another.
  std::ptrdiff_t shared_start = 0;
  for (const Story& story : stories()) {
    SCOPED_TRACE(story.name);
    const std::vector<Event> events(story.events.begin() + shared_start, story.events.end());
    if (shared_start == 0) shared_start = std::ssize(events);
    for (TestEngine* engine : {&plain, &evicted, &threaded}) apply_in_rounds(*engine, events);
    apply_in_rounds(restarted, events, [&] { restarted.reopen(); });
    ASSERT_FALSE(plain.output.transcript.empty());
    for (TestEngine* engine : {&restarted, &evicted, &threaded})
      ASSERT_TRUE(engine->output.transcript == plain.output.transcript);
  }
}

// Large enough for the models to learn side by side.
TEST(ModelContract, NoneIsChangedByThreadsInLargeRounds) {
  TestEngine plain, threaded({}, {}, 3);
  const std::vector<Event> events = random_events(8, 3000, 150, 120);
  for (TestEngine* engine : {&plain, &threaded}) {
    // So that the models may lag by hundreds of events.
    (*engine)->apply({.records = 50'000}, engine->output);
    engine->apply({events.begin(), events.begin() + 1000});
    engine->apply({events.begin() + 1000, events.end()});
  }
  EXPECT_TRUE(threaded.output.transcript == plain.output.transcript);
  EXPECT_EQ(threaded->verify(), std::vector<std::string>());
}

TEST(ModelContract, NoneKeepsAnErasedUsersName) {
  TestEngine engine(kEveryModel);
  apply_in_rounds(engine, random_events(5, 300, 10, 20));
  engine.stream(events_from("someone-private i1 view; someone-private i2 5; someone-private i3 purchase"));
  const auto is_stored = [&] {
    engine->checkpoint();
    return std::ranges::any_of(engine.store.committed, [](const auto& record) {
      return (record.first + record.second).find("someone-private") != std::string::npos;
    });
  };
  ASSERT_TRUE(is_stored());
  engine.stream(events_from("someone-private - delete_user"));
  EXPECT_FALSE(is_stored());
}

// What one source proposes, or what one extractor says of every fifth item.
struct PartAnswer {
  std::vector<ItemId> items;
  std::vector<float> features;
  bool operator==(const PartAnswer&) const = default;
};

// All sources and extractors, which share their evidence as in the blend. Parts are numbered, the sources first.
class BlendParts {
 public:
  static std::size_t count() { return all_sources().size() + all_extractors().size(); }

  explicit BlendParts(const View& view)
      : eligibility_(view.cells, view.settings.recommend), evidence_(view, eligibility_), candidates_(eligibility_) {
    for (const SourceKind& kind : all_sources()) sources_.push_back(kind.make());
    for (const ExtractorKind& kind : all_extractors()) extractors_.push_back(kind.make(schema_));
  }

  void turn_to(UserId id, const User& user) {
    const Subject subject = Subject::of(id, user.history);
    eligibility_.reset(subject);
    const Cells& cells = evidence_.view.cells;
    name_ = user.name;
    evidence_.reset(subject,
                    {.now = cells.clock().present(), .user = name_, .shown_in = cells.number_of({.name = "home"})});
  }

  PartAnswer ask(std::size_t part) {
    candidates_.reset(evidence_.view.cells.catalog().size());
    return part < sources_.size() ? answer_of(*sources_[part]) : answer_of(*extractors_[part - sources_.size()]);
  }

 private:
  PartAnswer answer_of(CandidateSource& source) {
    if (!Blend::can_use(source, evidence_)) return {};
    source.propose(evidence_, candidates_);
    for (const ItemId item : candidates_.items()) EXPECT_TRUE(eligibility_.allows(item));
    return {{candidates_.items().begin(), candidates_.items().end()}};
  }

  PartAnswer answer_of(FeatureExtractor& extractor) {
    if (!Blend::can_use(extractor, evidence_)) return {};
    for (ItemId item = 0; item < evidence_.view.cells.catalog().size(); item += 5)
      candidates_.propose({&item, 1}, Reason::kNew);
    if (candidates_.items().empty()) return {};
    FeatureTable table(schema_.width());
    table.reset(candidates_.items().size());
    extractor.describe(evidence_, candidates_.items(), table);
    PartAnswer answer{.features = {table.shared().begin(), table.shared().end()}};
    for (const std::size_t feature : table.with_column()) {
      const std::span column(table.column(feature), table.padded_size());
      EXPECT_TRUE(std::ranges::all_of(column, [](float value) { return std::isfinite(value); }));
      answer.features.insert(answer.features.end(), column.begin(), column.begin() + table.size());
    }
    return answer;
  }

  std::string name_;
  FeatureSchema schema_;
  std::vector<std::unique_ptr<CandidateSource>> sources_;
  std::vector<std::unique_ptr<FeatureExtractor>> extractors_;
  Eligibility eligibility_;
  Evidence evidence_;
  Candidates candidates_;
};

// By part, its answer for each user and for a stranger. A part is asked alone, by objects that are new each time; or
// else after all that come behind it, by objects that have answered every user before.
using PartAnswers = std::vector<std::vector<PartAnswer>>;

PartAnswers answers_of_parts(TestEngine& engine, bool alone) {
  const Reader reader = engine->reader();
  BlendParts used(reader.view());
  PartAnswers all(BlendParts::count());
  const auto ask_about = [&](UserId id, const User& user) {
    used.turn_to(id, user);
    for (std::size_t part = all.size(); part-- > 0;) {
      std::optional<BlendParts> fresh;
      if (alone) fresh.emplace(reader.view()).turn_to(id, user);
      all[part].push_back((fresh ? *fresh : used).ask(part));
    }
  };
  reader.view().cells.for_each_user(ask_about);
  ask_about(kNoId, User());
  return all;
}

TEST(BlendContract, EachSourceProposesByItselfAndEachExtractorSaysSomethingOnASaneScale) {
  std::vector<float> largest(BlendParts::count());
  for (const Story& story : stories()) {
    SCOPED_TRACE(story.name);
    TestEngine engine(kEveryModel);
    apply_in_rounds(engine, story.events);
    const PartAnswers all = answers_of_parts(engine, true);
    for (std::size_t part = 0; part < all.size(); ++part) {
      for (const PartAnswer& answer : all[part]) {
        EXPECT_EQ(std::set(answer.items.begin(), answer.items.end()).size(), answer.items.size());
        if (!answer.items.empty()) largest[part] = 1;
        for (const float value : answer.features) largest[part] = std::max(largest[part], std::abs(value));
      }
    }
  }
  for (std::size_t part = 0; part < largest.size(); ++part) {
    EXPECT_GT(largest[part], 0) << "part " << part;
    EXPECT_LT(largest[part], 20) << "part " << part;
  }
}

TEST(BlendContract, EachPartAnswersFromTheStateAloneWhoeverWasAskedBefore) {
  TestEngine engine(kEveryModel);
  apply_in_rounds(engine, stories().front().events);
  const PartAnswers expected = answers_of_parts(engine, true);
  ASSERT_FALSE(expected.front().empty());
  engine.options.cache_bytes = 1000;
  engine.reopen();
  std::array<std::jthread, 3> threads;
  for (std::jthread& thread : threads)
    thread = std::jthread([&] { EXPECT_TRUE(answers_of_parts(engine, false) == expected); });
}

TEST(BlendContract, ABlendThatIsAddedLaterHasLearnedFromWhatCameBefore) {
  TestEngine engine(SettingValues{{"recommend.model", "item_knn"}}), from_the_start;
  for (TestEngine* each : {&engine, &from_the_start}) apply_in_rounds(*each, random_events(5, 400, 25, 40));
  ASSERT_GT(from_the_start->reader().recommender().ranker().steps(), 20U);
  engine->reconfigure(EngineSettings::from({{"scenarios.challenger.model", "blend"}}));
  EXPECT_EQ(engine->reader().recommender().ranker().steps(), from_the_start->reader().recommender().ranker().steps());
}

// Every kind of query, as text.
std::string ask_everything(const Reader& reader) {
  std::string text;
  for (const ListKey& key : std::vector<ListKey>{{ListKind::kItemNeighbors, "i1"},
                                                 {ListKind::kUserNeighbors, "u1"},
                                                 {ListKind::kEmbeddingNeighbors, "i2"},
                                                 {ListKind::kRecommendations, "u2"},
                                                 {ListKind::kTrending, "all"}})
    text += encode_answer(reader.list(key));
  text += encode_answer(reader.recommend({.items = {"i3", "i4"}}).list);
  const std::vector<UserItem> pairs = {{"u3", "i5"}};
  text += encode_prediction(pairs[0], reader.predict(pairs, true).at(0), true);
  for (const HistoryEntry& entry : reader.history("u4", 5)) text += entry.item;
  return text;
}

TEST(Reader, SeesWholeRoundsFromAnyThreadAndChangesNothing) {
  const std::vector<Event> events = stories().back().events;
  TestEngine alone(kEveryModel, {.cache_bytes = 4000});
  // At each seq: the answers as its lists go out, and once the items that it left unused are forgotten.
  std::map<std::uint64_t, std::set<std::string>> expected;
  const auto note_answers = [&](const Reader& reader) { expected[reader.seq()].insert(ask_everything(reader)); };
  ReadingSink sink(alone, [&](const Reader& reader, const List&) { note_answers(reader); });
  for (auto next = events.begin(); note_answers(alone->reader()), next != events.end(); next += 50)
    alone->apply({{next, next + 50}, 50}, sink);

  TestEngine unread(kEveryModel), engine(kEveryModel, {.cache_bytes = 4000}, 2);
  apply_in_rounds(unread, events);
  std::atomic<std::uint64_t> seen = 0;
  std::vector<std::jthread> readers(3);
  for (std::jthread& thread : readers) {
    thread = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const Reader reader = engine->reader();
        EXPECT_TRUE(expected.at(reader.seq()).contains(ask_everything(reader))) << reader.seq();
        seen = reader.seq();
        seen.notify_all();
      }
    });
  }
  apply_in_rounds(engine, events, [&] {
    engine->checkpoint();
    const std::uint64_t seq = engine->stats().seq;
    for (std::uint64_t last = seen; last < seq; last = seen) seen.wait(last);
    if (seq == events.size()) readers.clear();
  });
  EXPECT_TRUE(engine.output.transcript == unread.output.transcript);
}

TEST(Reader, KnowsAnItemWhileItHasACellOrADescription) {
  TestEngine engine;
  engine.stream(events_from("a plain view; a shown view; - shown show; a kept view"));
  engine.stream(events_from("- plain delete_item; a shown delete"));
  EXPECT_FALSE(engine->reader().item("plain"));
  EXPECT_TRUE(engine->reader().item("shown"));
  EXPECT_TRUE(engine->reader().item("kept"));
}

TEST(Reader, GivesListsThatOutliveTheirItems) {
  TestEngine engine;
  engine.stream(
      events_from("a x view; a a-name-too-long-to-lie-inside-a-string view; b x view;"
                  "b a-name-too-long-to-lie-inside-a-string view"));
  const List list = engine->reader().list({ListKind::kItemNeighbors, "x"});
  engine.reopen();
  ASSERT_EQ(list.entries.size(), 1U);
  EXPECT_EQ(list.entries[0].id, "a-name-too-long-to-lie-inside-a-string");
}

}  // namespace
}  // namespace freshet::testing
