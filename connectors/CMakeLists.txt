find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(simdjson CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(CURL REQUIRED)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)
pkg_check_modules(avro REQUIRED IMPORTED_TARGET avro-c)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET protobuf)

# What speaks to Kafka, HTTP clients or a schema registry. Their settings are plain data, which every command reads.
string(JOIN | networked kafka/ http/ "formats/(avro_|protobuf_|schema_|binary_json|wire_format|registry_client)"
       "formats/(record|catalogue)_decoder")
set(their_settings "kafka/kafka_settings|http/http_settings")

freshet_library(freshet_formats STATIC EXCEPT ${networked})
target_sources(freshet_formats PRIVATE kafka/kafka_settings.cpp http/http_settings.cpp)
target_link_libraries(freshet_formats PUBLIC freshet_engine freshet_spill_file Boost::iostreams Boost::json
                                             simdjson::simdjson spdlog::spdlog PkgConfig::libzstd)

freshet_library(freshet_connectors STATIC ONLY ${networked} EXCEPT ${their_settings})
target_link_libraries(freshet_connectors PUBLIC freshet_formats Boost::url CURL::libcurl PkgConfig::rdkafka
                                                PkgConfig::avro PkgConfig::protobuf)
freshet_embed(freshet_connectors dashboard_files http/dashboard/* NAME)
