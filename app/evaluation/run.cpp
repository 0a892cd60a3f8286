#include "app/evaluation/run.h"

#include "app/evaluation/baseline.h"
#include "app/evaluation/variants.h"
#include "app/pipeline/pipeline.h"
#include "app/service/catalogue.h"
#include "app/service/user_attributes.h"
#include "app/settings/settings.h"
#include "state/rocks_store.h"

namespace freshet::evaluation {
namespace {

Event without_name(Event event, const std::string& name) {
  if (name.empty()) return event;
  if (event.context && event.context->contains(name)) {
    auto rest = std::make_shared<AttributeValues>(*event.context);
    rest->erase(name);
    event.context = rest->empty() ? nullptr : std::move(rest);
  }
  if (event.action == Action::kDescribeUser) {
    auto rest = std::make_shared<ItemDetails>(*event.details);
    rest->attributes.erase(name);
    event.details = std::move(rest);
  }
  return event;
}

// Hands out the events of a timeline, up to a barrier.
class TimelineSource final : public Source {
 public:
  TimelineSource(const Timeline& timeline, const std::string& hidden_name)
      : events_(timeline.events), hidden_name_(hidden_name), barrier_(events_.size()) {}

  void stop_at(std::size_t barrier) { barrier_ = barrier; }
  std::size_t position() const { return position_; }

  std::size_t end_of_round(std::size_t max_records) const {
    std::size_t end = position_;
    for (std::size_t records = 0; end < barrier_; ++end) {
      if (starts_record(end) && ++records > max_records) break;
    }
    return end;
  }

  void read(Batch& batch, std::size_t max_records) override {
    batch.events.clear();
    batch.records = 0;
    const std::size_t end = end_of_round(max_records);
    for (std::size_t at = position_; at < end; ++at) {
      batch.events.push_back(without_name(events_[at].event, hidden_name_));
      batch.records += starts_record(at) ? 1 : 0;
    }
    position_ = end;
  }

 private:
  bool starts_record(std::size_t at) const { return at == position_ || events_[at].record != events_[at - 1].record; }

  const std::deque<LoggedEvent>& events_;
  const std::string& hidden_name_;
  std::size_t position_ = 0, barrier_;
};

// A scratch engine in the production loop, answering the questions of one evaluation.
class ScratchEngine {
 public:
  ScratchEngine(const Evaluation& evaluation, const Run& run, const RunMemory& memory,
                const std::function<void(std::size_t)>& advance)
      : evaluation_(evaluation),
        run_(run),
        advance_(advance),
        source_(evaluation.timeline, run.hidden_name),
        shown_(evaluation),
        store_(open_rocks_store("", StateAccess::kScratch, memory.store_bytes)),
        engine_(run.settings, *store_, workers_, EngineOptions{.memory_bytes = memory.engine_bytes}),
        pipeline_(source_, engine_, shown_, workers_, run.records_per_round) {
    if (run.own_items_first) histories_.emplace(evaluation);
    apply_catalogue(evaluation.timeline.catalogue, engine_, pipeline_);
    std::vector<Event> users = evaluation.timeline.users;
    for (Event& user : users) user = without_name(std::move(user), run.hidden_name);
    apply_user_attributes(users, engine_, pipeline_);
  }

  Answers rank_logged_lists() {
    Answers answers;
    const bool is_for_items = Scenarios(run_.settings).named(run_.scenario).is_for() == Scenario::For::kItem;
    for (const LoggedList& list : evaluation_.lists) {
      learn_until(list.known);
      const Event& shown = evaluation_.timeline.events[list.first].event;
      Request request = request_in(shown.context.get());
      request.user = shown.user;
      request.filter.k = list.entries.size();
      request.filter.time = shown.time;
      if (is_for_items && !list.page.empty()) request.items = {list.page};
      std::ranges::transform(list.entries, std::back_inserter(request.candidates.emplace()), &LoggedList::Entry::item);
      answers.aucs.push_back(auc_of(list, engine_.reader().recommend(request).list));
    }
    // Read the rest too, because `finish` checks the rules against the whole catalogue.
    learn_until(evaluation_.timeline.events.size());
    return answers;
  }

  // Each choice is judged just before the round with the first event that the engine must not know yet.
  Answers guess_next_choices() {
    Answers answers;
    const auto occasion = [](const Question& choice) { return std::tuple(choice.user, choice.known, choice.given); };
    const Question* last = nullptr;
    for (const Question& choice : evaluation_.choices) {
      while (source_.end_of_round(run_.records_per_round) <= choice.known) round();
      if (!run_.scenario.empty() && (last == nullptr || occasion(*last) != occasion(choice)))
        shown_.show_to(choice.user, ask_for(choice));
      last = &choice;
      answers.ranks.push_back(shown_.judge(choice));
    }
    answers.items_shown = shown_.items_shown();
    return answers;
  }

  Answers guess_held_out_choices() {
    learn_until(evaluation_.timeline.events.size());
    if (engine_.settings().ncf.model != NcfModel::kOff && evaluation_.protocol.epochs > 0)
      engine_.train_ncf(0, evaluation_.protocol.epochs, {}, [](const EpochReport&) {});
    pipeline_.settle();
    for (const ListKind kind : {ListKind::kTrending, ListKind::kRecommendations})
      engine_.reader().for_each_list(kind, [this](const List& list) { shown_.show(list); });
    Answers answers;
    for (std::size_t at = 0; at < evaluation_.choices.size(); ++at) {
      if (!evaluation_.negatives.empty()) show_among_negatives(evaluation_.choices[at], evaluation_.negatives[at]);
      answers.ranks.push_back(shown_.judge(evaluation_.choices[at]));
    }
    answers.items_shown = shown_.items_shown();
    return answers;
  }

  Answers guess_ratings() {
    Answers answers;
    std::vector<UserItem> pairs;
    for (auto question = evaluation_.ratings.begin(); question != evaluation_.ratings.end(); pairs.clear()) {
      const std::size_t known = question->known;
      for (; question != evaluation_.ratings.end() && question->known == known; ++question)
        pairs.push_back({evaluation_.users[question->user], evaluation_.items[question->item]});
      learn_until(known);
      for (const Prediction& prediction : engine_.reader().predict(pairs))
        answers.ratings.emplace_back(prediction.rating);
    }
    return answers;
  }

  void finish() {
    engine_.check_rules(run_.settings.scenarios);
    advance_(evaluation_.timeline.events.size() - reported_);
  }

 private:
  void round() {
    pipeline_.round();
    if (source_.position() < reported_ + 256) return;
    advance_(source_.position() - reported_);
    reported_ = source_.position();
  }

  Request request_in(const AttributeValues* context) const {
    Request request{.scenario = run_.scenario, .filter = {.params = evaluation_.protocol.params}};
    if (context != nullptr) request.context = *context;
    request.context.erase(run_.hidden_name);
    return request;
  }

  List ask_for(const Question& choice) {
    const Protocol& protocol = evaluation_.protocol;
    Request request = request_in(choice.context);
    // To predict the rest of an order, leave out the user: their history already has the views and carts of the whole
    // order.
    if (protocol.target != Target::kRestOfOrder) request.user = evaluation_.users[choice.user];
    if (choice.given != kNoId) {
      std::ranges::transform(evaluation_.given_items[choice.given], std::back_inserter(request.items),
                             [this](Id item) { return evaluation_.items[item]; });
    }
    if (!histories_) return engine_.reader().recommend(request).list;
    while (histories_->position() < source_.position()) histories_->advance();
    return own_favourites(evaluation_, *histories_, choice.user, engine_.reader(), request);
  }

  void learn_until(std::size_t end) {
    source_.stop_at(end);
    while (source_.position() < end) round();
  }

  void show_among_negatives(const Question& choice, const std::vector<Id>& negatives) {
    std::vector<bool> competes(evaluation_.items.size());
    competes[choice.item] = true;
    for (const Id item : negatives) competes[item] = true;
    ListFilter filter;
    for (Id item = 0; item < competes.size(); ++item) {
      if (!competes[item]) filter.exclude.push_back(evaluation_.items[item]);
    }
    shown_.show(engine_.reader().list({ListKind::kRecommendations, evaluation_.users[choice.user]}, filter));
  }

  const Evaluation& evaluation_;
  const Run& run_;
  const std::function<void(std::size_t)>& advance_;
  std::size_t reported_ = 0;
  TimelineSource source_;
  ShownLists shown_;
  std::optional<Histories> histories_;
  Workers workers_{1};
  std::unique_ptr<Store> store_;
  Engine engine_;
  Pipeline pipeline_;
};

// Saves time by turning off what the scenario's lists do not depend on. It also removes experiments, which would answer
// some users from another scenario.
void disable_unused_models(EngineSettings& settings, const std::string& scenario) {
  std::erase_if(settings.scenarios, [](const auto& setting) { return setting.first.starts_with("experiments."); });
  for (auto& [name, text] : settings.scenarios) {
    if (name == "scenarios." + scenario_named_by(name) + ".publish") text = "false";
  }
  const RecommendModel model = Scenarios(settings).named(scenario).model;
  // The ranker is trained as long as it has sources or any scenario needs it, so remove both.
  const bool is_ranked = model == RecommendModel::kBlend || model == RecommendModel::kAgain;
  if (!is_ranked) {
    settings.recommend.sources.clear();
    std::erase_if(settings.scenarios,
                  [&](const auto& setting) { return scenario_named_by(setting.first) != scenario; });
    if (scenario != kDefaultScenario) settings.recommend.model = RecommendModel::kTrending;
  }
  const bool blends_ncf = is_ranked && settings.recommend.sources.contains(BlendSource::kNcf);
  if (!blends_ncf && !Scenarios(settings).use(RecommendModel::kNcf)) settings.ncf = {.model = NcfModel::kOff};
  settings.predict = {};
}

}  // namespace

Run::Run(Task wanted, const SettingValues& values, const Protocol& protocol) : task(wanted) {
  const Settings given = Settings::from(values);
  settings = given.engine;
  if (task == Task::kRatings) {
    records_per_round = 1000;
    settings.recommend = {.model = RecommendModel::kTrending, .sources = {}};
    settings.neighbors = {};
    settings.scenarios.clear();
    settings.ncf = {.model = NcfModel::kOff};
    settings.published_kinds = {ListKind::kTrending};
    return;
  }
  // A service that keeps up has rounds of one record. Leave-one-out asks only after the whole log, so it uses full
  // rounds.
  records_per_round = values.contains("batch.max_events") || protocol.leave_one_out ? given.max_batch_records : 1;
  scenario = protocol.scenario;
  disable_unused_models(settings, protocol.judged());
  settings.published_kinds = {ListKind::kRecommendations, ListKind::kTrending};
  if (protocol.leave_one_out || !scenario.empty()) settings.published_kinds.clear();
}

Run Run::on_logged_lists(const SettingValues& values, const Protocol& protocol) {
  Run run(Task::kChoices, values, protocol);
  run.ask_for(protocol.judged());
  run.ranks_logged_lists = true;
  // Large rounds are safe here, because a round ends before each logged list anyway.
  run.records_per_round = 1000;
  return run;
}

void Run::ask_for(const std::string& asked) {
  scenario = asked;
  settings.published_kinds.clear();
}

SettingValues Run::identity() const {
  SettingValues values = settings.values();
  values["batch.max_events"] = std::to_string(records_per_round);
  values["own items first"] = own_items_first ? "yes" : "no";
  values["hidden name"] = hidden_name;
  values["task"] = ranks_logged_lists ? "lists" : task == Task::kChoices ? "choices" : "ratings";
  return values;
}

Answers answer_questions(const Evaluation& evaluation, const Run& run, const RunMemory& memory,
                         const std::function<void(std::size_t)>& advance) {
  ScratchEngine scratch(evaluation, run, memory, advance);
  Answers answers = run.ranks_logged_lists              ? scratch.rank_logged_lists()
                    : run.task == Task::kRatings        ? scratch.guess_ratings()
                    : evaluation.protocol.leave_one_out ? scratch.guess_held_out_choices()
                                                        : scratch.guess_next_choices();
  scratch.finish();
  return answers;
}

}  // namespace freshet::evaluation
