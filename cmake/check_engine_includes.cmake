# Fails the build when the engine includes an I/O library or a layer above it.
file(GLOB_RECURSE files ${ENGINE}/*.h ${ENGINE}/*.cpp)
foreach(file IN LISTS files)
  file(STRINGS ${file} found
       REGEX "#include [<\"](librdkafka|rocksdb|boost/asio|boost/beast|fstream|iostream|filesystem|app/|state/|connectors/)")
  if(found)
    message(FATAL_ERROR "${file}: the engine does no I/O, so it cannot have: ${found}")
  endif()
endforeach()
