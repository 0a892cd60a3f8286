#include "state/commit_files.h"

#include <fmt/format.h>

namespace freshet {
namespace {

// A file's index and filter stay in memory until it is finished.
constexpr std::size_t kKeysPerCommitFile = 1'000'000;
constexpr std::uint64_t kBytesPerCommitFile = std::uint64_t{128} << 20;

class BatchToFiles final : public rocksdb::WriteBatch::Handler {
 public:
  explicit BatchToFiles(CommitFiles& files) : files_(files) {}
  void Put(const rocksdb::Slice& key, const rocksdb::Slice& value) override {
    files_.write(key.ToStringView(), value.ToStringView());
  }
  void Delete(const rocksdb::Slice& key) override { files_.write(key.ToStringView(), std::nullopt); }

 private:
  CommitFiles& files_;
};

bool can_link(rocksdb::Env& env, const std::string& path) {
  // Named like the commit's files, so that a crash leaves nothing else to clear away.
  const std::string link = std::filesystem::path(path).replace_filename("commit-link.sst");
  env.DeleteFile(link).PermitUncheckedError();
  if (!env.LinkFile(path, link).ok()) return false;
  env.DeleteFile(link).PermitUncheckedError();
  return true;
}

}  // namespace

CommitFiles::~CommitFiles() {
  writer_.reset();
  std::error_code ignored;
  for (const std::string& path : paths_) std::filesystem::remove(path, ignored);
}

void CommitFiles::write(std::string_view key, std::optional<std::string_view> value) {
  if (keys_in_file_ >= kKeysPerCommitFile || (writer_ && writer_->FileSize() >= kBytesPerCommitFile)) finish_file();
  if (!writer_) {
    paths_.push_back(folder_ / fmt::format("commit-{}.sst", paths_.size()));
    writer_.emplace(rocksdb::EnvOptions(options_), options_, nullptr, /*invalidate_page_cache=*/false);
    check_rocks(writer_->Open(paths_.back()));
  }
  check_rocks(value ? writer_->Put(key, *value) : writer_->Delete(key));
  ++keys_in_file_;
}

void CommitFiles::write_all(const rocksdb::WriteBatch& batch) {
  BatchToFiles handler(*this);
  check_rocks(batch.Iterate(&handler));
}

void CommitFiles::finish_file() {
  if (writer_) check_rocks(writer_->Finish());
  writer_.reset();
  keys_in_file_ = 0;
}

void CommitFiles::ingest_into(rocksdb::DB& database) {
  finish_file();
  if (paths_.empty()) return;
  rocksdb::IngestExternalFileOptions ingest;
  ingest.write_global_seqno = false;
  // RocksDB copies by itself only where links are "not supported". Some file systems say "not permitted" instead.
  ingest.move_files = can_link(*options_.env, paths_[0]);
  check_rocks(database.IngestExternalFile(paths_, ingest));
}

}  // namespace freshet
