#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <atomic>
#include <mutex>
#include <random>

#include "engine/base/errors.h"
#include "state/rocks_store.h"
#include "tests/support/scratch_dir.h"

namespace freshet::testing {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// Follows what is written and what is synced, and now and then notes what a power cut would leave of a database.
class ShadowDisk final : public rocksdb::FileSystemWrapper {
 public:
  struct Cut {
    std::map<std::string, std::string> files;
    int durable_commits = 0;
    bool dropped_writes = false;
  };

  explicit ShadowDisk(std::string database)
      : FileSystemWrapper(rocksdb::FileSystem::Default()), database_(std::move(database)) {}
  const char* Name() const override { return "ShadowDisk"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) override {
    IOStatus status = target()->NewWritableFile(path, options, file, debug);
    const auto content = std::make_shared<Content>();
    change([&] { names_[path] = content; });
    if (status.ok()) *file = std::make_unique<File>(std::move(*file), *this, content);
    return status;
  }
  IOStatus NewDirectory(const std::string& path, const IOOptions& options,
                        std::unique_ptr<rocksdb::FSDirectory>* folder, IODebugContext* debug) override {
    IOStatus status = target()->NewDirectory(path, options, folder, debug);
    if (status.ok() && path == database_) *folder = std::make_unique<Folder>(*this);
    return status;
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    change([&] { names_[to] = std::exchange(names_[from], nullptr); });
    return target()->RenameFile(from, to, options, debug);
  }
  IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions& options,
                    IODebugContext* debug) override {
    change([&] { names_[to] = names_[from]; });
    return target()->LinkFile(from, to, options, debug);
  }
  IOStatus DeleteFile(const std::string& path, const IOOptions& options, IODebugContext* debug) override {
    change([&] { names_.erase(path); });
    return target()->DeleteFile(path, options, debug);
  }

  std::vector<Cut> cuts;
  std::atomic<int> durable_commits = 0;
  std::atomic<std::int64_t> free_bytes = INT64_MAX;

 private:
  struct Content {
    std::string bytes;
    std::size_t synced = 0;
  };

  class File final : public rocksdb::FSWritableFileOwnerWrapper {
   public:
    File(std::unique_ptr<FSWritableFile> file, ShadowDisk& disk, std::shared_ptr<Content> content)
        : FSWritableFileOwnerWrapper(std::move(file)), disk_(disk), content_(std::move(content)) {}
    IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, IODebugContext* debug) override {
      if ((disk_.free_bytes -= static_cast<std::int64_t>(data.size())) < 0) return IOStatus::NoSpace();
      disk_.change([&] { content_->bytes += data.ToStringView(); });
      return target()->Append(data, options, debug);
    }
    IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, const rocksdb::DataVerificationInfo&,
                    IODebugContext* debug) override {
      return Append(data, options, debug);
    }
    IOStatus Sync(const IOOptions&, IODebugContext*) override {
      return disk_.change([&] { content_->synced = content_->bytes.size(); });
    }
    IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override { return Sync(options, debug); }

   private:
    ShadowDisk& disk_;
    std::shared_ptr<Content> content_;
  };

  class Folder final : public rocksdb::FSDirectory {
   public:
    explicit Folder(ShadowDisk& disk) : disk_(disk) {}
    IOStatus Fsync(const IOOptions&, IODebugContext*) override {
      return disk_.change([&] { disk_.synced_names_ = disk_.names_; });
    }
    IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }

   private:
    ShadowDisk& disk_;
  };

  IOStatus change(const std::function<void()>& apply) {
    const std::lock_guard lock(mutex_);
    apply();
    if (random_() % 5 != 0) return IOStatus::OK();
    Cut& cut = cuts.emplace_back(Cut{.durable_commits = durable_commits});
    for (const auto& [path, content] : random_() % 2 == 0 ? names_ : synced_names_) {
      if (!content || !path.starts_with(database_)) continue;
      const std::size_t kept =
          content->synced + random_() % 2 * random_() % (content->bytes.size() - content->synced + 1);
      cut.files[std::filesystem::path(path).filename()] = content->bytes.substr(0, kept);
      cut.dropped_writes = cut.dropped_writes || kept < content->bytes.size();
    }
    return IOStatus::OK();
  }

  const std::string database_;
  std::mutex mutex_;
  std::mt19937 random_{1};
  std::map<std::string, std::shared_ptr<Content>> names_, synced_names_;
};

constexpr std::size_t kCutStoreBytes = 1 << 20;

// Commit n sets every key to n, by turns through the log, through table files, and through staging.
void numbered_commit(Store& store, int n) {
  const std::string value = fmt::format("{:<{}}", n, n % 3 == 1 ? 9000 : 10);
  if (n % 3 == 2) store.stage("k0", value);
  const auto commit = store.begin_commit();
  for (int key = n % 3 == 2 ? 1 : 0; key < 10; ++key) commit->write(fmt::format("k{}", key), value);
  commit->finish();
  store.wait();
}

int last_whole_commit(const std::string& path) {
  std::vector<int> numbers;
  // Only to spare the time of real syncs.
  const auto env = rocksdb::NewCompositeEnv(std::make_shared<ShadowDisk>(std::filesystem::path(path) / "db"));
  open_rocks_store(path, StateAccess::kCreate, kCutStoreBytes, env.get())
      ->scan("k", [&](std::string_view, std::string_view value) { numbers.push_back(std::stoi(std::string(value))); });
  if (numbers.empty()) return 0;
  EXPECT_EQ(numbers, std::vector<int>(10, numbers[0]));
  return numbers[0];
}

TEST(PowerCut, LeavesTheLastDurableCommitOrTheNextWhole) {
  const ScratchDir dir;
  const auto disk = std::make_shared<ShadowDisk>(dir / "state/db");
  const std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(disk);
  for (int life = 0; life < 3; ++life) {
    const auto store = open_rocks_store(dir / "state", StateAccess::kCreate, kCutStoreBytes, env.get());
    for (int count = 0; count < 10; ++count) {
      numbered_commit(*store, disk->durable_commits + 1);
      ++disk->durable_commits;
      if (count == 5) store->purge();
    }
  }
  int with_dropped_writes = 0;
  for (const ShadowDisk::Cut& cut : disk->cuts) {
    const ScratchDir after;
    after.write("FRESHET", "");
    std::filesystem::create_directory(after / "db");
    for (const auto& [name, bytes] : cut.files) after.write("db/" + name, bytes);
    ASSERT_THAT(last_whole_commit(after / "") - cut.durable_commits, ::testing::AnyOf(0, 1));
    with_dropped_writes += cut.dropped_writes ? 1 : 0;
  }
  fmt::print("{} power cuts, {} of which dropped writes\n", disk->cuts.size(), with_dropped_writes);
  EXPECT_GT(with_dropped_writes, 10);
}

TEST(FullDisk, FailsEveryLaterCommitAndKeepsTheLastWhole) {
  for (std::int64_t room = 0; room < 20'000; room += 1'300) {
    const ScratchDir dir;
    const auto disk = std::make_shared<ShadowDisk>(dir / "state/db");
    const std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(disk);
    auto store = open_rocks_store(dir / "state", StateAccess::kCreate, kCutStoreBytes, env.get());
    disk->free_bytes = room;
    int done = 0;
    const auto fill = [&] {
      for (; done < 100; ++done) numbered_commit(*store, done + 1);
    };
    EXPECT_THAT(fill, ::testing::ThrowsMessage<FatalError>(::testing::HasSubstr("disk is full")));
    disk->free_bytes = INT64_MAX;
    EXPECT_THROW(store->begin_commit(), FatalError);
    store.reset();
    EXPECT_THAT(last_whole_commit(dir / "state") - done, ::testing::AnyOf(0, 1));
  }
}

}  // namespace
}  // namespace freshet::testing
