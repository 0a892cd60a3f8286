#include "state/commit_files.h"

#include <gtest/gtest.h>
#include <rocksdb/file_system.h>

#include <memory>

#include "tests/support/scratch_dir.h"

namespace freshet::testing {
namespace {

// As FAT, some network shares and some container volumes answer.
class LinklessFiles final : public rocksdb::FileSystemWrapper {
 public:
  LinklessFiles() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}
  const char* Name() const override { return "LinklessFiles"; }
  rocksdb::IOStatus LinkFile(const std::string& /*from*/, const std::string& /*to*/,
                             const rocksdb::IOOptions& /*options*/, rocksdb::IODebugContext* /*debug*/) override {
    return rocksdb::IOStatus::IOError("Operation not permitted");
  }
};

TEST(CommitFiles, AreCopiedWhereLinksAreNotPermitted) {
  const ScratchDir dir;
  const std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(std::make_shared<LinklessFiles>());
  rocksdb::Options options;
  options.create_if_missing = true;
  options.env = env.get();
  rocksdb::DB* opened = nullptr;
  ASSERT_TRUE(rocksdb::DB::Open(options, dir / "db", &opened).ok());
  const std::unique_ptr<rocksdb::DB> database(opened);
  {
    CommitFiles files(options, dir / "");
    files.write("key", "value");
    files.ingest_into(*database);
  }
  std::string value;
  EXPECT_TRUE(database->Get({}, "key", &value).ok());
  EXPECT_EQ(value, "value");
}

}  // namespace
}  // namespace freshet::testing
