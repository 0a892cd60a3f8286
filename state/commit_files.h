#pragma once

#include <rocksdb/sst_file_writer.h>

#include <optional>

#include "state/rocks_setup.h"

namespace freshet {

// Streams ascending keys into table files for RocksDB to take in as a whole. Those that it has not taken go with this
// object.
class CommitFiles {
 public:
  CommitFiles(const rocksdb::Options& options, std::filesystem::path folder)
      : options_(options), folder_(std::move(folder)) {}
  CommitFiles(const CommitFiles&) = delete;
  ~CommitFiles();

  void write(std::string_view key, std::optional<std::string_view> value);
  void write_all(const rocksdb::WriteBatch& batch);
  // Atomic and durable. Any one thread may call it.
  void ingest_into(rocksdb::DB& database);

 private:
  void finish_file();

  const rocksdb::Options& options_;
  std::filesystem::path folder_;
  std::vector<std::string> paths_;
  std::optional<rocksdb::SstFileWriter> writer_;
  std::size_t keys_in_file_ = 0;
};

}  // namespace freshet
