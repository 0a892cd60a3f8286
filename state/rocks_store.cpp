#include "state/rocks_store.h"

#include <fmt/format.h>

#include <future>
#include <mutex>

#include "engine/store/tables.h"
#include "state/commit_files.h"
#include "state/staging.h"
#include "state/state_folder.h"
#include "state/write_queue.h"

namespace freshet {
namespace {

// The engine migrates an older state as it opens, and the first commit stores that together with the new number.
constexpr std::array<std::string_view, 3> kKnownStoreFormats = {"1", "2", "3"};
constexpr std::string_view kStoreFormat = kKnownStoreFormats.back();
static_assert(kStoreFormatKey[0] == static_cast<char>(TableTag::kStoreOwn));

class RocksStore final : public Store {
 public:
  RocksStore(const std::string& path, StateAccess access, std::size_t memory_bytes, rocksdb::Env* env)
      : access_(access), folder_(path, access), setup_(memory_bytes, env) {
    durable_.sync = access != StateAccess::kScratch;
    durable_.disableWAL = setup_.options.avoid_flush_during_shutdown = access == StateAccess::kScratch;
    database_ = access == StateAccess::kRead ? open_database_to_read(setup_.options, folder_.database())
                                             : open_database(setup_.options, folder_.database());
    check_format(path);
  }

  ~RocksStore() override {
    closing_ = true;
    if (commit_.valid()) commit_.wait();
    if (purge_.valid()) purge_.wait();
    // Damage to a table file is noticed, whereas damage to the log's end looks like a crash.
    if (access_ == StateAccess::kCreate || access_ == StateAccess::kWrite) {
      rocksdb::FlushOptions at_once;
      at_once.allow_write_stall = true;
      database_->Flush(at_once).PermitUncheckedError();
    }
  }

  bool get(std::string_view key, std::string& value) const override {
    if (const std::shared_ptr<const Staging> staging = current_staging()) {
      const Found found = staging->get(key, value);
      if (found != Found::kNothing) return found == Found::kValue;
    }
    const rocksdb::Status status = database_->Get({}, key, &value);
    if (status.IsNotFound()) return false;
    check_rocks(status);
    return true;
  }

  void scan(std::string_view prefix, const Visit& visit) const override {
    const std::shared_ptr<const Staging> staging = current_staging();
    rocksdb::ReadOptions once;
    once.fill_cache = false;
    const std::unique_ptr<rocksdb::Iterator> at(database_->NewIterator(once));
    const std::unique_ptr<ChangeCursor> staged = staging ? staging->changes_from(prefix) : nullptr;
    const auto has_staged = [&] { return staged && staged->valid() && staged->key().starts_with(prefix); };
    const auto has_stored = [&] { return at->Valid() && at->key().starts_with(prefix); };
    for (at->Seek(prefix); has_stored() || has_staged();) {
      if (has_staged() && (!has_stored() || staged->key() <= at->key().ToStringView())) {
        if (has_stored() && staged->key() == at->key().ToStringView()) at->Next();
        if (const std::optional<std::string_view> value = staged->value()) visit(staged->key(), *value);
        staged->next();
      } else {
        if (at->key() != kStoreFormatKey) visit(at->key().ToStringView(), at->value().ToStringView());
        at->Next();
      }
    }
    check_rocks(at->status());
  }

  void stage(std::string_view key, std::optional<std::string_view> value) override {
    wait();
    remembering_failure([&] {
      if (!staging_) replace_staging(std::make_shared<Staging>(setup_, folder_.temporary()));
      staging_->put(key, value);
    });
  }

  std::unique_ptr<Commit> begin_commit() override {
    if (access_ == StateAccess::kRead) throw std::logic_error("a commit to a state that is open for reading");
    wait();
    return std::make_unique<RocksCommit>(*this);
  }

  void wait() override {
    if (failure_) std::rethrow_exception(failure_);
    if (!commit_.valid()) return;
    remembering_failure([&] { commit_.get(); });
  }

  bool is_committing() const override {
    return commit_.valid() && commit_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }

  void purge() override {
    wait();
    purge_ = std::async(std::launch::async, [this, format = format_, earlier = purge_]() mutable {
      if (earlier.valid()) std::exchange(earlier, {}).get();
      rewrite_files(format);
    });
  }

  bool purging() const override {
    if (!purge_.valid()) return false;
    if (purge_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return true;
    purge_.get();
    return false;
  }

  void wait_for_purge() override {
    if (purge_.valid()) purge_.get();
  }

  void discard_staged() {
    wait();
    replace_staging(nullptr);
  }

 private:
  // The owner only copies the writes into a queue. Another thread merges, compresses and writes them.
  class RocksCommit final : public Commit {
   public:
    explicit RocksCommit(RocksStore& store)
        : store_(store), queue_(std::make_shared<WriteQueue>(store.setup_.batch_bytes)) {
      store.commit_ = std::async(std::launch::async, [&store, queue = queue_] {
        try {
          store.commit_queued(*queue);
        } catch (...) {
          queue->abandon();
          throw;
        }
      });
    }
    ~RocksCommit() override {
      if (!is_finished_) queue_->abandon();
    }

    void write(std::string_view key, std::optional<std::string_view> value) override { queue_->push(key, value); }
    bool is_congested() const override { return queue_->is_full(); }

    void finish() override {
      if (std::exchange(store_.format_, kStoreFormat) != kStoreFormat) write(kStoreFormatKey, kStoreFormat);
      queue_->close();
      is_finished_ = true;
    }

   private:
    RocksStore& store_;
    const std::shared_ptr<WriteQueue> queue_;
    bool is_finished_ = false;
  };

  // As a write batch while it is small, and as table files from then on.
  void commit_queued(WriteQueue& queue) {
    rocksdb::WriteBatch batch;
    std::optional<CommitFiles> files;
    const auto add = [&](std::string_view key, std::optional<std::string_view> value) {
      // A memtable spends some tens of bytes on each entry.
      if (!files &&
          batch.GetDataSize() + 32 * std::size_t{batch.Count()} + value.value_or("").size() > setup_.batch_bytes)
        files.emplace(setup_.options, folder_.temporary()).write_all(std::exchange(batch, rocksdb::WriteBatch()));
      files ? files->write(key, value) : check_rocks(value ? batch.Put(key, *value) : batch.Delete(key));
    };
    std::unique_ptr<ChangeCursor> staged = staging_ ? staging_->changes_from("") : nullptr;
    const bool is_whole = queue.drain([&](std::string_view key, std::optional<std::string_view> value) {
      for (; staged && staged->valid() && staged->key() <= key; staged->next()) {
        if (staged->key() != key) add(staged->key(), staged->value());
      }
      add(key, value);
    });
    if (!is_whole) return;
    for (; staged && staged->valid(); staged->next()) add(staged->key(), staged->value());
    staged.reset();
    const std::lock_guard lock(write_mutex_);
    files ? files->ingest_into(*database_) : check_rocks(database_->Write(durable_, &batch));
    replace_staging(nullptr);
  }

  // A reader on another thread keeps it open for as long as its call lasts.
  std::shared_ptr<const Staging> current_staging() const {
    const std::lock_guard lock(staging_mutex_);
    return staging_;
  }

  void replace_staging(std::shared_ptr<Staging> staging) {
    const std::lock_guard lock(staging_mutex_);
    staging_.swap(staging);
  }

  // The caller no longer has the changes that a failed write held, so no later commit may succeed.
  template <class Work>
  void remembering_failure(Work work) {
    try {
      work();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  void check_format(const std::string& path) {
    std::string format;
    if (!RocksStore::get(kStoreFormatKey, format)) {
      if (access_ != StateAccess::kRead) check_rocks(database_->Put(durable_, kStoreFormatKey, kStoreFormat));
    } else if (const auto* known = std::ranges::find(kKnownStoreFormats, format); known != kKnownStoreFormats.end()) {
      format_ = *known;
    } else {
      throw FatalError(fmt::format("the state in {} has format {}, newer than this release's {}. Use a newer Freshet",
                                   path, format, kStoreFormat));
    }
  }

  void rewrite_files(std::string_view format) {
    // A flush retires the log and starts a new manifest; the write gives it something to flush.
    const auto flush = [&] {
      {
        const std::lock_guard lock(write_mutex_);
        check_rocks(database_->Put(durable_, kStoreFormatKey, format));
      }
      check_rocks(database_->Flush({}));
    };
    flush();
    rocksdb::CompactRangeOptions everything;
    everything.exclusive_manual_compaction = false;
    everything.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    everything.canceled = &closing_;
    check_rocks(database_->CompactRange(everything, nullptr, nullptr));
    flush();
    // Listing the logs waits for deletions under way, and enabling deletions makes those that are left.
    rocksdb::VectorLogPtr logs;
    check_rocks(database_->DisableFileDeletions());
    check_rocks(database_->GetSortedWalFiles(logs));
    check_rocks(database_->EnableFileDeletions());
  }

  const StateAccess access_;
  StateFolder folder_;
  RocksSetup setup_;
  rocksdb::WriteOptions durable_;
  std::unique_ptr<rocksdb::DB> database_;
  // A commit and a purge take turns to write. RocksDB would order them itself, but with atomics that ThreadSanitizer
  // cannot see.
  std::mutex write_mutex_;
  mutable std::mutex staging_mutex_;
  std::shared_ptr<Staging> staging_;  // Stays readable until the commit that took it in is visible.
  std::string_view format_ = kStoreFormat;
  std::exception_ptr failure_;
  std::atomic<bool> closing_ = false;
  std::future<void> commit_;
  std::shared_future<void> purge_;
};

}  // namespace

std::unique_ptr<Store> open_rocks_store(const std::string& path, StateAccess access, std::size_t memory_bytes,
                                        rocksdb::Env* env) {
  return std::make_unique<RocksStore>(path, access, memory_bytes, env);
}

void discard_staged_changes(Store& store) { dynamic_cast<RocksStore&>(store).discard_staged(); }

}  // namespace freshet
