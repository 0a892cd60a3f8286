#include "state/staging.h"

#include <rocksdb/table.h>

namespace freshet {
namespace {

// In the database, a value has one more byte at its end, so that an empty record can stand for an erasure.
class DatabaseChanges final : public ChangeCursor {
 public:
  DatabaseChanges(rocksdb::DB& database, std::string_view from) {
    rocksdb::ReadOptions once;
    once.fill_cache = false;
    iterator_.reset(database.NewIterator(once));
    iterator_->Seek(from);
  }

  bool valid() const override {
    if (iterator_->Valid()) return true;
    check_rocks(iterator_->status());
    return false;
  }
  std::string_view key() const override { return iterator_->key().ToStringView(); }
  std::optional<std::string_view> value() override {
    const std::string_view record = iterator_->value().ToStringView();
    if (record.empty()) return std::nullopt;
    return record.substr(0, record.size() - 1);
  }
  void next() override { iterator_->Next(); }

 private:
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

}  // namespace

Staging::Staging(const RocksSetup& setup, const std::filesystem::path& folder)
    : log_(folder, 32 * setup.options.write_buffer_size, setup.staged_place_bytes), path_(folder / "staging") {
  rocksdb::Options options = setup.options;
  options.avoid_flush_during_shutdown = true;
  options.compaction_style = rocksdb::kCompactionStyleUniversal;  // Rewrites least.
  options.level_compaction_dynamic_level_bytes = false;
  options.level0_file_num_compaction_trigger = 6;
  // Each read asks the filters of all those files, which are small.
  rocksdb::BlockBasedTableOptions table = *options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  table.pin_l0_filter_and_index_blocks_in_cache = true;
  // A read wants one record. Small blocks cost little to fetch, and malloc serves them without its lock.
  table.block_size = 768;
  options.compression = rocksdb::kNoCompression;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.memtable_whole_key_filtering = true;  // Few reads are of what was just staged.
  options.memtable_prefix_bloom_size_ratio = 0.02;
  database_ = open_database(options, path_);
}

Staging::~Staging() {
  database_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void Staging::put(std::string_view key, std::optional<std::string_view> value) {
  if (ValueLog::takes(key)) return log_.put(key, value);
  record_.clear();
  if (value) record_.append(*value).push_back('\0');
  rocksdb::WriteOptions unlogged;
  unlogged.disableWAL = true;
  check_rocks(database_->Put(unlogged, key, record_));
}

Found Staging::get(std::string_view key, std::string& value) const {
  if (ValueLog::takes(key)) return log_.get(key, value);
  const rocksdb::Status status = database_->Get({}, key, &value);
  if (status.IsNotFound()) return Found::kNothing;
  check_rocks(status);
  if (value.empty()) return Found::kErased;
  value.pop_back();
  return Found::kValue;
}

std::unique_ptr<ChangeCursor> Staging::changes_from(std::string_view key) const {
  return std::make_unique<MergedChanges>(log_.changes_from(key), std::make_unique<DatabaseChanges>(*database_, key));
}

}  // namespace freshet
