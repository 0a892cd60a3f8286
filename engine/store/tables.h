#pragma once

#include <algorithm>
#include <atomic>
#include <map>

#include <vector>

#include "engine/base/read_write_lock.h"
#include "engine/store/bytes.h"
#include "engine/store/store.h"

namespace freshet {

// The first one to three bytes of every key. What starts in lower case is the truth; upper case is derived from it and
// can be rebuilt. No tag is the start of another.
enum class TableTag : std::uint32_t {
  kUserIds = 'A',
  kUsersWithLargeRatings = 'B',
  kColumns = 'C',
  kUsersWithHugeRatings = 'D',
  kExpiry = 'E',
  kTransitionCounts = 'F',
  kOrderPairs = 'G',
  kFieldWeights = 'H',
  kItemTotals = 'I',
  kAudienceSlots = 'J',
  kAudiences = 'K',  // In slots.
  kOrderPairSums = 'L',
  kItemNeighbors = 'N',
  kItemNeighborsQueue = 'O',
  kEstablishedVotesMeta = 'P',
  kEstablishedVotes = 'Q',
  kVotesMeta = 'R',
  kTrendingMeta = 'S',
  kVotes = 'T',
  kUserNeighbors = 'U',
  kUserNeighborsQueue = 'V',
  kUsersWithoutList = 'a',
  kUsersToRepublish = 'b',
  kClock = 'c',
  kUserDirectory = 'd',
  kItemEmbeddings = 'e',
  kUserEmbeddings = 'f',
  kShownEmbeddingLists = 'g',
  kShownCounts = 'h',
  kItems = 'i',
  kCellsMeta = 'j',
  kDeleteMarkers = 'k',
  kDormantItems = 'l',
  kManifest = 'm',
  kNcfMeta = 'n',
  kCatalogMeta = 'o',
  kRetraining = 'p',
  kRanker = 'q',
  kShownLists = 's',
  kRefreshQueue = 't',
  kUsers = 'u',
  kRecommendationsFeed = 'v',
  kPublisher = 'w',
  kEmbeddingsFeed = 'x',
  kScenarioFeeds = 'y',        // In slots.
  kAccounts = 'z' << 8 | 'c',  // This one and the next four are OptionalTables.
  kAliases = 'z' << 8 | 'g',
  kBaskets = 'z' << 8 | 'k',
  kCustomers = 'z' << 8 | 'b',
  kSourcedFacts = 'z' << 8 | 't',
  kBooksMeta = 'z' << 8 | 'm',
  kCustomerExpiry = 'z' << 8 | 'x',
  kDailyTotals = 'z' << 8 | 'd',
  kExperiments = 'z' << 8 | 'n',
  kScenarioTotals = 'z' << 8 | 'a',
  kFeedSlots = 'z' << 8 | 'f',
  kPlaceTotals = 'z' << 8 | 'p',
  kExplorationTally = 'z' << 8 | 'e',
  kArrivals = 'z' << 8 | 'v',
  kPlacementSearch = 'z' << 8 | 'u',
  kRuleClock = 'z' << 8 | 'w',
  kListHolders = 'z' << 8 | 'h',
  kInteractionCount = 'z' << 8 | 'i',
  kRankerExamples = 'z' << 8 | 'q',
  kSequenceRows = 'z' << 8 | 'r',
  kSequenceMeta = 'z' << 8 | 's',
  kProfiles = 'z' << 8 | 'P',  // This one and the next are OptionalTables.
  kContextRows = 'z' << 8 | 'C',
  kFeedbackRates = 'z' << 8 | 'F',
  kFeedbackMeta = 'z' << 8 | 'M',
  kClickRanker = 'z' << 8 | 'R',
  kClickRankerExamples = 'z' << 8 | 'Q',
  kStoreOwn = '~',  // For the store itself, such as its format version.
};

inline std::string prefix_of(TableTag tag) {
  std::string bytes(1, static_cast<char>(tag));
  for (auto rest = static_cast<std::uint32_t>(tag) >> 8; rest != 0; rest >>= 8)
    bytes.insert(bytes.begin(), static_cast<char>(rest));
  return bytes;
}

// A tag of one byte more, for the tables of which there is a set for each of several things.
inline TableTag subtag(TableTag tag, std::uint8_t byte) {
  return static_cast<TableTag>(static_cast<std::uint32_t>(tag) << 8 | byte);
}

// The tag, then the key with its most significant byte first, so that keys sort as their numbers do.
template <class Key>
std::string table_key(TableTag tag, Key key) {
  std::string bytes = prefix_of(tag);
  bytes.append(reinterpret_cast<const char*>(&key), sizeof key);
  std::reverse(bytes.end() - sizeof key, bytes.end());
  return bytes;
}

template <class Key>
Key key_from(std::string_view bytes) {
  const std::string reversed(bytes.rbegin(), bytes.rend() - 1);
  return ByteReader(reversed).get<Key>();
}

class Tables;

// A part of the engine's state that joins every checkpoint.
class Table {
 public:
  Table(Tables& tables, TableTag tag);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  virtual ~Table();

  // A checkpoint begins, and is owed what has changed since the last one, as it is now. The table gives each such
  // record either to Tables::keep, before it changes again, or to Tables::write, in `flush`.
  virtual void freeze() = 0;
  // Writes owed records in key order, while the step has room. Returns whether none is left.
  virtual bool flush() { return true; }

  // What must stay in memory, and what `evict` can free.
  virtual std::size_t resident_bytes() { return 0; }
  virtual std::size_t cached_bytes() { return 0; }
  // Frees this much on average. Without `may_stage`, only of records that the store has had since before the last
  // checkpoint.
  virtual void evict(std::size_t /*bytes*/, bool /*may_stage*/) {}

 protected:
  Tables& tables_;
  const TableTag tag_;
};

// All the tables over one store, under one memory budget. For the thread that owns the engine.
class Tables {
 public:
  explicit Tables(Store& store) : store_(store) {}

  Store& store() const { return store_; }

  // Erases every stored record under the tag without reading it, while no table is open on them.
  void discard_stored(TableTag tag);
  // A checkpoint stores every table's changes, as of its beginning, in one atomic step. The tables may change between
  // its steps, each of which copies for about a millisecond. A step returns false if it could do nothing.
  void begin_checkpoint();
  bool checkpoint_step();
  void finish_checkpoint();
  void checkpoint() {
    begin_checkpoint();
    finish_checkpoint();
  }
  // From the beginning of a checkpoint until Store::wait would return at once.
  bool is_checkpointing() const { return commit_ != nullptr || store_.is_committing(); }

  // For the tables: see Table::freeze.
  void keep(std::string key, std::optional<std::string_view> value);
  void write(const std::string& key, std::optional<std::string_view> value);
  bool step_has_room() const { return step_bytes_ < kBytesPerStep; }

  // What keeps readers on other threads from seeing the tables change.
  ReadWriteLock& lock() { return lock_; }

  // Memory goes first to what must stay resident, then to cached records, and what is spare to rows of sums.
  // `other_resident_bytes` measures what is resident outside the tables.
  void set_memory(std::size_t bytes, std::function<std::size_t()> other_resident_bytes);
  // A tighter limit on cached records, and on the spare memory.
  void set_cache_budget(std::size_t bytes) { cache_budget_ = bytes; }
  // Evicts until the caches fit. References to cached records end here, and nowhere else.
  // Throws FatalError if what must stay resident does not fit.
  void trim();
  // In a bulk round, `trim` takes longer at a time and less in all.
  void set_bulk(bool is_bulk) { is_bulk_ = is_bulk; }
  // For each turn of a long loop over users or items.
  void trim_now_and_then() {
    if (++turns_ % 256 == 0) trim();
  }
  // As of the last `trim`.
  std::size_t spare_bytes() const { return spare_bytes_; }
  // Whether a record that a worker had to read may stay in memory. Any thread may call it.
  bool take_room(std::size_t bytes);

  // Cached records that had to be read from the store, by any thread.
  void note_read() { reads_.fetch_add(1, std::memory_order_relaxed); }
  std::uint64_t reads() const { return reads_; }

  std::size_t resident_bytes() const;
  std::size_t cached_bytes() const;
  // Those two as of the last `trim`. Measuring anew takes in what readers have loaded, and so must shut them out.
  struct Sizes {
    std::size_t resident = 0, cached = 0;
  };
  Sizes last_measured() const { return measured_; }

 private:
  friend class Table;

  static constexpr std::size_t kBytesPerStep = 512 * 1024;

  void flush_some();
  void write_first_kept();
  void fit_memory();
  void evict_within(std::size_t budget, std::size_t reserve);
  bool evict_share(std::size_t budget, bool may_stage);

  Store& store_;
  std::map<std::string, Table*> tables_;  // By prefix.
  std::size_t memory_bytes_ = SIZE_MAX / 2, cache_budget_ = SIZE_MAX / 2, spare_bytes_ = 0, turns_ = 0;
  std::function<std::size_t()> other_resident_bytes_;
  std::atomic<std::int64_t> room_ = INT64_MAX;
  std::atomic<std::uint64_t> reads_ = 0;
  Sizes measured_;
  bool is_bulk_ = false;
  ReadWriteLock lock_;

  // Of the checkpoint under way.
  std::unique_ptr<Commit> commit_;
  std::vector<Table*> unflushed_;  // The next one last.
  std::map<std::string, std::optional<std::string>> kept_;
  std::size_t kept_bytes_ = 0, step_bytes_ = 0;
};

// One record that is written at every checkpoint, such as a component's counters.
class SingleRecord final : public Table {
 public:
  SingleRecord(Tables& tables, TableTag tag, std::function<void(ByteWriter&)> write)
      : Table(tables, tag), write_(std::move(write)) {}

  // False, without a call, if the state does not have the record yet.
  bool load(const std::function<void(ByteReader&)>& read) const;
  void freeze() override;

 private:
  std::function<void(ByteWriter&)> write_;
};

}  // namespace freshet
