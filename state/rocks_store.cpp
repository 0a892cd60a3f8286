#include "state/rocks_store.h"

#include <fmt/format.h>

#include <future>
#include <mutex>

#include "engine/store/tables.h"
#include "state/commit_files.h"
#include "state/staging.h"
#include "state/state_folder.h"

namespace freshet {
namespace {

// The engine migrates an older state as it opens, and the first commit stores that together with the new number.
constexpr std::string_view kStoreFormat = "2", kOlderStoreFormat = "1";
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
      const Staging::Found found = staging->get(key, value);
      if (found != Staging::Found::kNothing) return found == Staging::Found::kValue;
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
    std::optional<Staging::Cursor> staged;
    if (staging) staged.emplace(*staging, prefix);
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
      if (!staging_) replace_staging(std::make_shared<Staging>(setup_.options, folder_.temporary() / "staging"));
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
    replace_staging(nullptr);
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

 private:
  // A write batch while it is small, and table files from then on.
  class RocksCommit final : public Commit {
   public:
    explicit RocksCommit(RocksStore& store) : store_(store) {
      if (store.staging_) staged_.emplace(*store.staging_);
    }

    void write(std::string_view key, std::optional<std::string_view> value) override {
      store_.remembering_failure([&] {
        for (; staged_ && staged_->valid() && staged_->key() <= key; staged_->next()) {
          if (staged_->key() != key) add(staged_->key(), staged_->value());
        }
        add(key, value);
      });
    }

    void finish() override {
      store_.remembering_failure([&] {
        for (; staged_ && staged_->valid(); staged_->next()) add(staged_->key(), staged_->value());
        if (std::exchange(store_.format_, kStoreFormat) != kStoreFormat) add(kStoreFormatKey, kStoreFormat);
      });
      staged_.reset();
      store_.commit_ = std::async(
          std::launch::async, [&store = store_, batch = std::move(batch_), files = std::move(files_)]() mutable {
            if (files) {
              std::exchange(files, nullptr)->ingest_into(*store.database_);
            } else {
              check_rocks(store.database_->Write(store.durable_, std::exchange(batch, nullptr).get()));
            }
          });
    }

   private:
    void add(std::string_view key, std::optional<std::string_view> value) {
      // A memtable spends some tens of bytes on each entry.
      batch_bytes_ += key.size() + value.value_or("").size() + 32;
      if (!files_ && batch_bytes_ > store_.setup_.batch_bytes) {
        files_ = std::make_unique<CommitFiles>(store_.setup_.options, store_.folder_.temporary());
        files_->write_all(*std::exchange(batch_, nullptr));
      }
      if (files_) {
        files_->write(key, value);
      } else {
        check_rocks(value ? batch_->Put(key, *value) : batch_->Delete(key));
      }
    }

    RocksStore& store_;
    std::optional<Staging::Cursor> staged_;
    std::unique_ptr<rocksdb::WriteBatch> batch_ = std::make_unique<rocksdb::WriteBatch>();
    std::size_t batch_bytes_ = 0;
    std::unique_ptr<CommitFiles> files_;
  };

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
    } else if (format == kOlderStoreFormat) {
      format_ = kOlderStoreFormat;
    } else if (format != kStoreFormat) {
      throw FatalError(fmt::format("the state in {} has format {}, newer than this release's {}. Use a newer Freshet",
                                   path, format, kStoreFormat));
    }
  }

  void rewrite_files(std::string_view format) {
    // A flush retires the log and starts a new manifest; the write gives it something to flush.
    const auto flush = [&] {
      check_rocks(database_->Put(durable_, kStoreFormatKey, format));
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
  mutable std::mutex staging_mutex_;
  std::shared_ptr<Staging> staging_;  // Stays readable until the commit that took it in has been waited for.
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

}  // namespace freshet
