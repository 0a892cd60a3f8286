#include "app/generator/generator.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "app/generator/names.h"
#include "app/generator/skew.h"

namespace freshet {
namespace {

constexpr Time kLogSpan = 90 * kDay;
constexpr std::size_t kOpenSessions = 16;

}  // namespace

Time GeneratorOptions::time_of(std::uint64_t record) const {
  const Time step = kLogSpan / static_cast<Time>(events), unit = step >= kSecond ? kSecond : kMillisecond;
  return end - kLogSpan + static_cast<Time>(record) * step / unit * unit;
}

// Users and items take no memory, because their traits are recomputed from the seed and their number.
struct Generator::World {
  struct Session {
    std::size_t user = 0;
    std::size_t genre = 0;
    std::size_t place = 0;  // The index of the last item within its genre.
    bool open = false;
  };
  enum Trait : std::uint64_t { kTaste, kGenerosity, kQuality };

  explicit World(const GeneratorOptions& given) : options(given), random{given.seed} {
    const auto events = static_cast<double>(options.events);
    if (options.users == 0) options.users = std::max<std::size_t>(10, options.events / 50);
    if (options.items == 0) options.items = std::max<std::size_t>(2 * kGenres, std::lround(4 * std::sqrt(events)));
    genres = std::min(kGenres, options.items);
  }

  Random traits(Trait trait, std::size_t number) const {
    return {Random{options.seed + trait}.next() ^ Random{number}.next()};
  }
  double progress() const { return static_cast<double>(made) / static_cast<double>(options.events); }
  std::size_t items_of(std::size_t genre) const { return (options.items - genre + genres - 1) / genres; }

  // Returns the user's two favourite genres. Some users change the first one during the log.
  std::array<std::size_t, 2> taste_of(std::size_t user) const {
    Random drawn = traits(kTaste, user);
    const std::size_t first = drawn.below(genres), second = drawn.below(genres), later = drawn.below(genres);
    return {progress() > 3 * drawn.unit() ? later : first, second};
  }

  // Draws an index within the genre. Popularity shifts to later indexes over time, as if new items were released.
  std::size_t popular_place(std::size_t genre) {
    const std::size_t count = items_of(genre);
    const auto front = static_cast<std::size_t>(progress() * static_cast<double>(count) / 4);
    return (front + count - draw_skewed(random, count, 2)) % count;
  }

  void begin(Session& session) {
    session.user = draw_skewed(random, options.users, 1 + static_cast<double>(options.users) / 20);
    const double mood = random.unit();
    session.genre = mood < 0.85 ? taste_of(session.user)[mood < 0.55 ? 0 : 1] : random.below(genres);
    session.place = popular_place(session.genre);
  }

  Hundredths rating_by(const Session& session, std::size_t item) {
    const bool liked = std::ranges::count(taste_of(session.user), session.genre) > 0;
    const double stars = (liked ? 2.0 : 0.7) + traits(kGenerosity, session.user).unit() +
                         1.6 * traits(kQuality, item).unit() + random.unit();
    return 100 * static_cast<Hundredths>(std::clamp(std::lround(stars), 1L, 5L));
  }

  Event next() {
    Session& session = sessions[random.below(kOpenSessions)];
    if (!session.open) {
      begin(session);
    } else if (random.unit() < 0.5) {
      session.place = (session.place + 1 + random.below(3)) % items_of(session.genre);
    } else {
      session.place = popular_place(session.genre);
    }
    session.open = random.unit() < 0.8;

    const std::size_t item = session.place * genres + session.genre;
    Event event{Action::kInteract, generated_user(session.user), generated_item(item)};
    if (random.unit() < options.rated_share) {
      event.rating = rating_by(session, item);
    } else {
      const double depth = random.unit();
      event.type = depth < 0.7 ? "view" : depth < 0.85 ? "like" : depth < 0.94 ? "cart" : "purchase";
    }
    event.time = options.time_of(made++);
    return event;
  }

  GeneratorOptions options;
  Random random;
  std::size_t genres = kGenres;
  std::uint64_t made = 0;
  std::array<Session, kOpenSessions> sessions{};
};

Generator::Generator(const GeneratorOptions& options) : world_(std::make_unique<World>(options)) {}
Generator::~Generator() = default;

void Generator::read(Batch& batch, std::size_t max_records) {
  batch.records = std::min<std::uint64_t>(max_records, world_->options.events - world_->made);
  batch.events.clear();
  while (batch.events.size() < batch.records) batch.events.push_back(world_->next());
}

std::vector<Event> Generator::catalogue() const {
  std::vector<Event> events;
  for (std::size_t item = 0; item < world_->options.items; ++item) {
    Event& event = events.emplace_back(Event{Action::kDescribeItem, "", generated_item(item)});
    event.details =
        std::make_shared<ItemDetails>(ItemDetails{generated_title(item), std::vector{generated_genre(item % kGenres)}});
  }
  return events;
}

}  // namespace freshet
