#include "state/rocks_store.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <atomic>
#include <fstream>
#include <random>
#include <set>
#include <thread>

#include "engine/base/errors.h"
#include "engine/store/tables.h"
#include "state/rocks_setup.h"
#include "state/value_log.h"
#include "tests/support/memory_store.h"
#include "tests/support/scratch_dir.h"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::size_t kTinyStoreBytes = 1 << 20;

std::unique_ptr<Store> open_tiny_store(const std::string& path, StateAccess access = StateAccess::kCreate) {
  return open_rocks_store(path, access, kTinyStoreBytes);
}

void commit_changes(Store& store, const MemoryStore::Changes& changes) {
  const auto commit = store.begin_commit();
  for (const auto& [key, value] : changes) commit->write(key, value);
  commit->finish();
}

auto store_contents(const Store& store, std::string_view prefix = "") {
  decltype(MemoryStore::committed) contents;
  store.scan(prefix, [&](std::string_view key, std::string_view value) {
    EXPECT_TRUE(contents.empty() || contents.rbegin()->first < key);
    contents.emplace(key, value);
  });
  return contents;
}

// Does not compress, so a search of the files finds it.
std::string store_noise(std::mt19937& random, std::size_t size) {
  std::string bytes(size, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

// Of every size that staging treats in its own way, and often the start of another.
std::string store_key(std::mt19937& random) {
  std::string key = "key";
  for (std::size_t more = random() % 6; more > 0; --more) key += std::array{'\0', 'a', '\xff'}[random() % 3];
  return key;
}

bool folder_holds(const std::string& folder, const std::string& text) {
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    std::ostringstream content;
    if (file.is_regular_file()) content << std::ifstream(file.path(), std::ios::binary).rdbuf();
    if (content.str().find(text) != std::string::npos) return true;
  }
  return false;
}

TEST(RocksStore, FollowsAPlainMapThroughStagingLargeCommitsAndReopening) {
  const ScratchDir dir;
  std::mt19937 random(1);
  MemoryStore model;
  auto store = open_tiny_store(dir / "state");
  const auto some_changes = [&](std::size_t count) {
    MemoryStore::Changes changes;
    while (count-- > 0) {
      auto& value = changes[fmt::format("k{}", random() % 500)];
      if (random() % 4 != 0) value = store_noise(random, random() % 3 * 300);
    }
    return changes;
  };
  for (int step = 0; step < 80; ++step) {
    const MemoryStore::Changes changes = some_changes(random() % 2 == 0 ? random() % 5 : 300);
    switch (random() % 6) {
      case 0:
        store.reset();
        store = open_tiny_store(dir / "state", StateAccess::kWrite);
        model.crash();
        break;
      case 1:
        for (const auto& [key, value] : changes) {
          store->stage(key, value);
          model.stage(key, value);
        }
        break;
      case 2: {
        const auto dropped = store->begin_commit();
        for (const auto& [key, value] : changes) dropped->write(key, value);
        break;
      }
      default: commit_changes(*store, changes); commit_changes(model, changes);
    }
    store->wait();
    ASSERT_EQ(store_contents(*store), store_contents(model)) << "step " << step;
    for (const auto& [key, unused] : some_changes(50)) {
      std::string value, expected;
      const bool exists = model.get(key, expected);
      ASSERT_EQ(store->get(key, value), exists);
      ASSERT_TRUE(!exists || value == expected);
    }
  }
}

TEST(RocksStore, StagesKeysOfEverySizeInOneOrder) {
  const ScratchDir dir;
  std::mt19937 random(5);
  MemoryStore model;
  const auto store = open_tiny_store(dir / "state");
  for (int step = 1; step <= 600; ++step) {
    const std::string key = store_key(random), prefix = store_key(random);
    const auto value = random() % 4 == 0 ? std::nullopt : std::optional(store_noise(random, random() % 3 * 10));
    for (Store* each : std::array<Store*, 2>{store.get(), &model}) {
      each->stage(key, value);
      if (step % 200 == 0) commit_changes(*each, {{prefix, "written"}});
      each->wait();
    }
    ASSERT_EQ(store_contents(*store, prefix), store_contents(model, prefix));
    std::string found, expected;
    const bool exists = model.get(prefix, expected);
    ASSERT_EQ(store->get(prefix, found), exists);
    ASSERT_TRUE(!exists || found == expected);
  }
  EXPECT_EQ(store_contents(*store), store_contents(model));
}

TEST(ValueLog, KeepsTheNewestValuesInBoundedSpace) {
  const ScratchDir dir;
  std::mt19937 random(4);
  // The places in memory end in the middle of one.
  ValueLog log(dir / "", 100'000, 19 * 3 * 300 + 7);
  MemoryStore::Changes model;
  for (int step = 0; step < 20'000; ++step) {
    const std::string key = table_key(TableTag::kUsers, static_cast<std::uint32_t>(random() % 700 * 3));
    std::string value;
    const Found found = log.get(key, value);
    ASSERT_EQ(found != Found::kNothing, model.contains(key));
    ASSERT_EQ(found == Found::kValue ? std::optional(value) : std::nullopt, model[key]);
    model[key] = step % 5 == 0 ? std::nullopt : std::optional(std::string(random() % 1500, static_cast<char>(step)));
    log.put(key, model[key]);
  }
  // Of 12 MB in all, 0.4 are live.
  EXPECT_LT(log.value_bytes(), 1'000'000);
  MemoryStore::Changes listed;
  for (const auto at = log.changes_from(""); at->valid(); at->next()) listed[std::string(at->key())] = at->value();
  EXPECT_EQ(listed, model);
  EXPECT_TRUE(std::filesystem::is_empty(dir / ""));
}

TEST(ValueLog, NoticesWhenEitherOfItsFilesIsDamaged) {
  for (const std::size_t damaged : {0, 1}) {
    const ScratchDir dir;
    ValueLog log(dir / "", kMiB, 0);
    const std::string key = table_key(TableTag::kUsers, std::uint32_t{0});
    log.put(key, std::string(kMiB, 'x'));
    // They have no names, but this process has them open.
    std::vector<std::filesystem::path> files;
    for (const auto& open : std::filesystem::directory_iterator("/proc/self/fd")) {
      std::error_code closed;
      if (std::filesystem::read_symlink(open, closed).string().starts_with(dir / "")) files.push_back(open);
    }
    ASSERT_EQ(files.size(), 2U);
    std::fstream(files[damaged], std::ios::in | std::ios::out | std::ios::binary).put('\0');
    std::string value;
    EXPECT_THROW(log.get(key, value), FatalError);
    EXPECT_THROW(log.changes_from("")->value(), FatalError);
  }
}

TEST(RocksStore, PurgeLeavesErasedDataInNoFile) {
  for (const std::size_t filler : {10, 100'000}) {
    const ScratchDir dir;
    std::mt19937 random(2);
    const std::string key = "a" + store_noise(random, 12), value = store_noise(random, 24);
    const auto store = open_tiny_store(dir / "state");
    commit_changes(*store, {{key, value}, {"z", store_noise(random, filler)}});
    store->wait();
    store->stage("b", value);
    commit_changes(*store, {{key, std::nullopt}, {"b", "other"}});
    store->wait();
    ASSERT_TRUE(folder_holds(dir / "state", value));
    store->purge();
    store->wait_for_purge();
    EXPECT_FALSE(store->purging());
    EXPECT_FALSE(folder_holds(dir / "state", value));
    EXPECT_FALSE(folder_holds(dir / "state", key));
    EXPECT_EQ(store_contents(*store).size(), 2);
  }
}

// Debian 12's RocksDB does both by default; scripts/test-current-libraries runs this with one that does neither.
TEST(RocksStore, WritesTablesThatOlderBuildsReadAndANewManifestAtEachChange) {
  const ScratchDir dir;
  const auto database = open_database(RocksSetup(kTinyStoreBytes, nullptr).options, dir / "db");
  std::set<std::string> manifests;
  for (const char* key : {"a", "b", "c"}) {
    check_rocks(database->Put({}, key, "value"));
    check_rocks(database->Flush({}));
    manifests.insert(dir.read("db/CURRENT"));
  }
  EXPECT_EQ(manifests.size(), 3);
  std::vector<rocksdb::LiveFileMetaData> tables;
  database->GetLiveFilesMetaData(&tables);
  ASSERT_FALSE(tables.empty());
  // A table ends in its format's version, of four bytes, and a magic number of eight.
  const std::string table = dir.read("db/" + tables[0].relative_filename);
  EXPECT_EQ(table.at(table.size() - 12), 5);
}

TEST(RocksStore, AReaderSeesWholeCommitsBesideAWriterThatCompacts) {
  const ScratchDir dir;
  const auto store = open_tiny_store(dir / "state");
  std::atomic<bool> writing = true;
  const std::jthread writer([&] {
    std::mt19937 random(3);
    for (int n = 1; n <= 120; ++n) {
      commit_changes(*store, {{fmt::format("c{:04}", n), store_noise(random, n % 7 == 0 ? 50'000 : 20'000)}});
      if (n % 30 == 0) store->purge();
      std::this_thread::sleep_for(std::chrono::milliseconds(3));
    }
    writing = false;
  });
  for (bool last = false; !last;) {
    last = !writing;
    const auto contents = store_contents(*open_tiny_store(dir / "state", StateAccess::kRead));
    ASSERT_TRUE(contents.empty() || contents.rbegin()->first == fmt::format("c{:04}", contents.size()));
    ASSERT_TRUE(!last || contents.size() >= 119);
  }
}

TEST(RocksStore, RefusesWhatItCannotUse) {
  const ScratchDir dir;
  const auto refuses = [&](const std::string& name, StateAccess access, const std::string& cause) {
    EXPECT_THAT([&] { store_contents(*open_tiny_store(dir / name, access)); },
                ThrowsMessage<FatalError>(HasSubstr(cause)));
  };
  refuses("missing", StateAccess::kRead, "no state");
  refuses("missing", StateAccess::kWrite, "no state");
  dir.write("notes.txt", "mine");
  refuses("", StateAccess::kCreate, "not a Freshet state");
  refuses("notes.txt", StateAccess::kCreate, "cannot use");
  for (const std::string name : {"newer", "headless", "garbled"}) {
    const auto store = open_tiny_store(dir / name);
    commit_changes(*store, {{"a", "b"}});
    refuses(name, StateAccess::kCreate, "in use");
  }
  EXPECT_EQ(std::filesystem::status(dir / "newer").permissions(), std::filesystem::perms::owner_all);

  check_rocks(open_database(RocksSetup(kTinyStoreBytes, nullptr).options, dir / "newer/db")->Put({}, "~format", "99"));
  refuses("newer", StateAccess::kCreate, "newer Freshet");
  std::filesystem::remove(dir / "headless/db/CURRENT");
  refuses("headless", StateAccess::kCreate, "damaged");
  for (const auto& file : std::filesystem::directory_iterator(dir / "garbled/db")) {
    if (file.path().extension() == ".sst") std::fstream(file.path()) << "garbage";
  }
  refuses("garbled", StateAccess::kRead, "damaged");
}

TEST(RocksStore, CarriesOnFromAnInterruptedCreation) {
  const ScratchDir dir;
  dir.write("FRESHET", "");
  std::filesystem::create_directory(dir / "db");
  dir.write("db/MANIFEST-000001", "cut");
  commit_changes(*open_tiny_store(dir / ""), {{"a", "b"}});
  EXPECT_EQ(store_contents(*open_tiny_store(dir / "", StateAccess::kRead)).at("a"), "b");
}

}  // namespace
}  // namespace freshet::testing
