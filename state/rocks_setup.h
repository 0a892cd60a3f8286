#pragma once

#include <rocksdb/db.h>

#include <filesystem>

namespace freshet {

// How one store's memory is shared out, and the options that follow from it.
struct RocksSetup {
  RocksSetup(std::size_t memory_bytes, rocksdb::Env* env);

  rocksdb::Options options;
  std::size_t batch_bytes;         // A larger commit streams to files.
  std::size_t staged_place_bytes;  // The memory for where the value log's records are.
};

// Throws a failure as a FatalError that names the remedy.
void check_rocks(const rocksdb::Status& status);

std::unique_ptr<rocksdb::DB> open_database(const rocksdb::Options& options, const std::filesystem::path& path);
// One consistent checkpoint, even while another process writes. Its files stay open, so they outlive compactions.
std::unique_ptr<rocksdb::DB> open_database_to_read(const rocksdb::Options& options, const std::filesystem::path& path);

}  // namespace freshet
