find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(simdjson CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(CURL REQUIRED)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)
pkg_check_modules(avro REQUIRED IMPORTED_TARGET avro-c)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET protobuf)

freshet_library(freshet_connectors STATIC)
target_link_libraries(
  freshet_connectors PUBLIC freshet_engine Boost::iostreams Boost::json Boost::url simdjson::simdjson
                            spdlog::spdlog CURL::libcurl PkgConfig::rdkafka PkgConfig::avro PkgConfig::protobuf
                            PkgConfig::libzstd)
freshet_embed(freshet_connectors dashboard_files http/dashboard/* NAME)
