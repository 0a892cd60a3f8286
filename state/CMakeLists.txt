find_package(RocksDB CONFIG REQUIRED)

freshet_library(freshet_state STATIC)
target_link_libraries(freshet_state PUBLIC freshet_engine RocksDB::rocksdb-shared)
