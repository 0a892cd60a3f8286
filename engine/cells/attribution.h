#pragma once

#include "engine/cells/event_clock.h"
#include "engine/cells/exposures.h"
#include "engine/cells/name_digest.h"
#include "engine/store/time_queue.h"

namespace freshet {

// Counts what each scenario and each arm has earned. Users go by the digest of their name, and the totals name nobody.
// Impressions and clicks are kept for a while, to tell duplicates, to credit purchases and to rest items. Any thread
// may make const calls while the owner changes nothing.
class Attribution {
 public:
  Attribution(const EngineSettings& settings, const EventClock& clock, Tables& tables);
  // One whose arms have changed starts anew.
  void set_experiments(const Scenarios& scenarios);

  // An impression or a click. False for a duplicate, and for one too old to tell.
  bool add(const NameDigest& user, const Event& event, Time time);
  // Since it was opened: those that were too old to tell.
  std::uint64_t too_late() const { return too_late_; }
  // The scenario of the user's last click on the item within the window before that time.
  ScenarioId credit_for(const NameDigest& user, std::string_view item, Time time);
  void count_purchase(const NameDigest& user, ScenarioId credit, Time time, Money value, int sign);
  // Returns the time of the earliest click that it moved.
  std::optional<Time> hand_over(const NameDigest& from, const NameDigest& to, Time until);
  void erase(const NameDigest& user, Time until);
  bool needs_expiry() const { return expiry_.has_any_before(horizon()); }
  void expire_one();

  // The items that the scenario has shown the user this often without a click, and that now sit out.
  std::vector<std::string> resting(const NameDigest& user, std::string_view scenario, std::size_t after) const;
  void export_events(const NameDigest& user, std::vector<Event>& events) const;
  Outcomes outcomes(const Scenarios& scenarios, bool by_day) const;

 private:
  struct Check {
    Time time = 0;
    NameDigest user;
    auto operator<=>(const Check&) const = default;
  };
  struct Day {
    Outcome outcome;
    void write(ByteWriter& out) const { out.put(outcome); }
    void read(ByteReader& in) { in.get(outcome); }
    bool empty() const { return outcome == Outcome(); }
    std::size_t heap_size() const { return 0; }
  };
  struct Arm {
    Outcome total;
    std::array<unsigned __int128, 3> squares{};  // By goal; of revenue in hundredths.
  };
  struct Running {
    std::string definition;
    std::uint32_t number = 0;
    Time after = kNever;
    std::map<ScenarioId, Arm> arms;
  };

  Time retention() const;
  Time horizon() const { return earlier_by(retention(), clock_.newest()); }
  ScenarioId intern(const std::string& scenario, bool is_configured);
  void count(const NameDigest& user, ScenarioId scenario, Time time, const Outcome& more);
  static void add_to_share(Exposures& user, Running& experiment, const Exposures::Share& more);
  static void count_share(Arm& arm, const Exposures::Share& share, int sign);
  void schedule(const NameDigest& user, Time time);
  void write(ByteWriter& out) const;
  void read(ByteReader& in);

  const EngineSettings& settings_;
  const EventClock& clock_;
  CachedTable<NameDigest, Exposures> users_;
  CachedTable<std::uint64_t, Day> days_;  // By scenario, then day.
  TimeQueue<Check> expiry_;
  SingleRecord record_;
  std::vector<std::pair<std::string, Outcome>> scenarios_ = {{}};  // By number.
  std::map<std::string, ScenarioId, std::less<>> numbers_;
  std::map<std::string, Running> experiments_;
  std::uint32_t experiments_begun_ = 0;
  std::uint64_t too_late_ = 0;
  bool is_used_ = false;  // Until it is, no user needs looking up.
};

}  // namespace freshet
