#include "state/rocks_setup.h"

#include <fmt/format.h>
#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <thread>

#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::size_t kRocksMiB = std::size_t{1} << 20;

// RocksDB's own log writer aborts the process on a full disk. Every failure also reaches us as a status.
class SilentRocksLogger final : public rocksdb::Logger {
 public:
  SilentRocksLogger() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

#if ROCKSDB_MAJOR >= 10
using OpenedDatabase = std::unique_ptr<rocksdb::DB>;
#else
using OpenedDatabase = rocksdb::DB*;
#endif

// Changes whenever the set of live files does.
std::string manifest_stamp(const std::filesystem::path& path) {
  std::string name;
  std::ifstream(path / "CURRENT") >> name;
  std::error_code ignored;
  return fmt::format("{} {}", name, std::filesystem::file_size(path / name, ignored));
}

}  // namespace

// Two memtables each for the state and for staging take a quarter, a commit in flight a sixteenth, the cache three
// eighths, and the value log's places three sixteenths. The rest is for the buffers of compactions and of a streaming
// commit.
RocksSetup::RocksSetup(std::size_t memory_bytes, rocksdb::Env* env)
    : batch_bytes(std::min(memory_bytes / 32, 8 * kRocksMiB)), staged_place_bytes(memory_bytes / 16 * 3) {
  rocksdb::BlockBasedTableOptions table;
  rocksdb::LRUCacheOptions cache;
  cache.capacity = memory_bytes / 8 * 3;
  // Workers read side by side, and a read looks up a dozen blocks. None should sleep on a shard's lock.
  cache.num_shard_bits = std::clamp<int>(std::bit_width(cache.capacity / (4 * kRocksMiB)), 2, 6);
  cache.use_adaptive_mutex = true;
  // A block of records is seldom read twice, since the engine keeps them. Filters and indexes are.
  cache.high_pri_pool_ratio = 0.9;
  table.block_cache = rocksdb::NewLRUCache(cache);
  table.block_size = 8192;
  // The newest that the RocksDB of Debian 12 reads, so that a state moves between builds.
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  // In small pieces, or a small cache would read a file's whole filter again for every key.
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  if (env != nullptr) options.env = env;
  options.db_host_id.clear();  // A copy of a state should not name the machine.
  options.info_log = std::make_shared<SilentRocksLogger>();
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.create_if_missing = true;
  options.compression = rocksdb::kLZ4Compression;
  options.write_buffer_size = std::clamp(memory_bytes / 16, kRocksMiB / 4, 64 * kRocksMiB);
  options.level_compaction_dynamic_level_bytes = true;
  // One streamed commit can add many files at once.
  options.level0_file_num_compaction_trigger = 6;
  options.level0_slowdown_writes_trigger = 64;
  options.level0_stop_writes_trigger = 128;
  options.max_file_opening_threads = 1;
  options.allow_fallocate = false;
  // A new manifest at every change, since an old one names keys that may have been erased.
  options.max_manifest_file_size = 1;
#if ROCKSDB_MAJOR * 100 + ROCKSDB_MINOR >= 1009
  options.max_manifest_space_amp_pct = 0;  // Or the limit would grow with the manifest.
#endif
}

void check_rocks(const rocksdb::Status& status) {
  if (status.ok()) return;
  // Some failures keep their cause only as text.
  if (status.IsNoSpace() || status.ToString().find("No space left") != std::string::npos) {
    throw FatalError(
        fmt::format("the state's disk is full ({}). Free some space and start again; the last checkpoint is intact",
                    status.ToString()));
  }
  if (status.IsCorruption() || status.IsPathNotFound()) {
    throw FatalError(fmt::format(
        "the state is damaged ({}). Restore it from a backup, or build a new one from the events", status.ToString()));
  }
  throw FatalError(fmt::format("cannot read or write the state ({}). Check its disk and permissions, and start again",
                               status.ToString()));
}

std::unique_ptr<rocksdb::DB> open_database(const rocksdb::Options& options, const std::filesystem::path& path) {
  OpenedDatabase opened{};
  check_rocks(rocksdb::DB::Open(options, path, &opened));
  return std::unique_ptr<rocksdb::DB>(std::move(opened));  // NOLINT(performance-move-const-arg)
}

// A reader takes the manifest first and the logs later. Had the writer flushed in between, it would find a file gone
// or, worse, miss a log without noticing. So only an attempt during which the manifest stood still counts.
std::unique_ptr<rocksdb::DB> open_database_to_read(const rocksdb::Options& options, const std::filesystem::path& path) {
  rocksdb::Options reading = options;
  reading.create_if_missing = false;
  int failures = 0;
  for (int attempt = 0; attempt < 500; ++attempt) {
    const std::string before = manifest_stamp(path);
    OpenedDatabase opened{};
    const rocksdb::Status status = rocksdb::DB::OpenForReadOnly(reading, path, &opened);
    std::unique_ptr<rocksdb::DB> database(std::move(opened));  // NOLINT(performance-move-const-arg)
    if (manifest_stamp(path) == before) {
      if (status.ok()) return database;
      // A file that the manifest has already dropped may still vanish under the reader.
      if (++failures == 3) check_rocks(status);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw FatalError("the state changes faster than it can be opened. Try again when the engine has caught up");
}

}  // namespace freshet
