find_package(RocksDB CONFIG REQUIRED)

# Sorting uses it too, and has no need of RocksDB.
freshet_library(freshet_spill_file STATIC ONLY spill_file)
target_link_libraries(freshet_spill_file PUBLIC freshet_engine)

freshet_library(freshet_state STATIC EXCEPT spill_file)
target_link_libraries(freshet_state PUBLIC freshet_engine freshet_spill_file RocksDB::rocksdb-shared)
