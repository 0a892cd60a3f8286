#pragma once

#include <algorithm>
#include <atomic>
#include <map>

#include <vector>

#include "engine/store/bytes.h"
#include "engine/store/store.h"

namespace freshet {

// The first one to three bytes of every key, which say what table it belongs to. Tables whose tag starts in lower case
// hold primary data. Those in upper case are derived from it, and can be rebuilt. No tag is a prefix of another.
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
  kPopularitySlots = 'J',
  kPopularityCounts = 'K',  // Divided into Slots.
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
  kScenarioFeeds = 'y',        // Divided into Slots.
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
  kListReverseIndex = 'z' << 8 | 'h',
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

// Appends a byte to a tag. This gives each scenario, for example, its own set of tables.
inline TableTag subtag(TableTag tag, std::uint8_t byte) {
  return static_cast<TableTag>(static_cast<std::uint32_t>(tag) << 8 | byte);
}

// Encodes the tag and then the key in big-endian order, so that stored keys sort as their numbers do.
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

// A part of the engine's state that is written with every checkpoint.
class Table {
 public:
  Table(Tables& tables, TableTag tag);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  virtual ~Table();

  // Called when a checkpoint begins. The records that changed since the last checkpoint become *pending*: this
  // checkpoint must store them as they are now. The table passes each one either to Tables::write, in `flush`, or to
  // Tables::keep, if the record is about to change again first.
  virtual void freeze() = 0;
  // Writes pending records in key order, while the step has room. Returns true once none is left.
  virtual bool flush() { return true; }

  // Resident bytes must stay in memory, whereas `evict` can free cached bytes.
  virtual std::size_t resident_bytes() { return 0; }
  virtual std::size_t cached_bytes() { return 0; }
  // Frees this many bytes, on average over many calls. Without `may_stage`, it evicts only records that are unchanged
  // since before the last checkpoint, so nothing has to be written.
  virtual void evict(std::size_t /*bytes*/, bool /*may_stage*/) {}

 protected:
  Tables& tables_;
  const TableTag tag_;
};

// All the tables of one store, under one memory budget. Only the owner thread may use it, except where noted.
class Tables {
 public:
  explicit Tables(Store& store) : store_(store) {}

  Store& store() const { return store_; }

  // Erases every stored record under the tag without parsing it. No open table may hold any of those records.
  void discard_stored(TableTag tag);
  // A checkpoint atomically stores every table as it was when the checkpoint began. The tables may change between its
  // steps, each of which copies records for about a millisecond. A step returns false if it could do nothing.
  void begin_checkpoint();
  bool checkpoint_step();
  void finish_checkpoint();
  void checkpoint() {
    begin_checkpoint();
    finish_checkpoint();
  }
  // True from the beginning of a checkpoint until it is durable, which is when Store::wait no longer blocks.
  bool is_checkpointing() const { return commit_ != nullptr || store_.is_committing(); }

  // Only tables call these three. `keep` holds a copy of a record until its turn to be written: see Table::freeze.
  void keep(std::string key, std::optional<std::string_view> value);
  void write(const std::string& key, std::optional<std::string_view> value);
  bool step_has_room() const { return step_bytes_ < kBytesPerStep; }

  // Memory goes first to what must stay resident, and then to cached records. What is left is spare, and the models use
  // it to cache their sums. `other_resident_bytes` measures what is resident outside the tables.
  void set_memory(std::size_t bytes, std::function<std::size_t()> other_resident_bytes);
  // Sets a tighter limit on the cached records, and on the spare memory.
  void set_cache_budget(std::size_t bytes) { cache_budget_ = bytes; }
  // In a bulk round, Gatekeeper::trim evicts more at a time. Its pauses are then longer, but their total is shorter.
  void set_bulk(bool is_bulk) { is_bulk_ = is_bulk; }
  // The memory that was spare at the last trim.
  std::size_t spare_bytes() const { return spare_bytes_; }
  // Reserves cache memory for a record that `peek` had to read. Returns false if there is none. Any thread may call it.
  bool try_reserve(std::size_t bytes);

  // Counts cache misses that were read from the store. Any thread may call it.
  void note_read() { reads_.fetch_add(1, std::memory_order_relaxed); }
  std::uint64_t reads() const { return reads_; }

  std::size_t resident_bytes() const;
  std::size_t cached_bytes() const;
  // The resident and cached bytes as of the last trim. Measuring them again would adopt the records that readers have
  // loaded, and so would have to lock the readers out.
  struct Sizes {
    std::size_t resident = 0, cached = 0;
  };
  Sizes last_measured() const { return measured_; }

 private:
  friend class Table;
  friend class Gatekeeper;

  static constexpr std::size_t kBytesPerStep = 512 * 1024;

  void flush_some();
  void write_first_kept();
  // Evicts records until the caches fit. Returns false if the checkpoint under way must end first.
  bool try_to_trim(bool may_use_reserve);
  // Call it after `try_to_trim` has failed. It changes nothing that readers see.
  void wait_until_trimmable();
  bool evict_within(std::size_t budget, std::size_t reserve, bool may_use_reserve);
  bool evict_share(std::size_t budget, bool may_stage);

  Store& store_;
  std::map<std::string, Table*> tables_;  // By prefix.
  std::size_t memory_bytes_ = SIZE_MAX / 2, cache_budget_ = SIZE_MAX / 2, spare_bytes_ = 0;
  std::function<std::size_t()> other_resident_bytes_;
  std::atomic<std::int64_t> room_ = INT64_MAX;
  std::atomic<std::uint64_t> reads_ = 0;
  Sizes measured_;
  bool is_bulk_ = false, must_evict_ = false;

  // The remaining members belong to the checkpoint under way.
  std::unique_ptr<Commit> commit_;
  std::vector<Table*> unflushed_;  // The next table to flush is at the back.
  std::map<std::string, std::optional<std::string>> kept_;
  std::size_t kept_bytes_ = 0, step_bytes_ = 0;
};

// One record that is written at every checkpoint, such as a component's counters.
class SingleRecord final : public Table {
 public:
  SingleRecord(Tables& tables, TableTag tag, std::function<void(ByteWriter&)> write)
      : Table(tables, tag), write_(std::move(write)) {}

  // Returns false, without calling `read`, if the state does not have the record yet.
  bool load(const std::function<void(ByteReader&)>& read) const;
  void freeze() override;

 private:
  std::function<void(ByteWriter&)> write_;
};

}  // namespace freshet
