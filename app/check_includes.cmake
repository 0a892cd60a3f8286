# Fails the build when an include runs against app/runtime -> app/cluster -> app/service, or when the last two reach
# past the interfaces that the simulation fakes.
function(forbid folder pattern why)
  file(GLOB files ${APP}/${folder}/*.h ${APP}/${folder}/*.cpp)
  foreach(file IN LISTS files)
    file(STRINGS ${file} found REGEX "#include [<\"](${pattern})")
    if(found)
      message(FATAL_ERROR "${file}: ${why}, so it cannot have: ${found}")
    endif()
  endforeach()
endfunction()

foreach(folder cli export messages pipeline settings)
  forbid(${folder} "app/(cluster|runtime)/" "the service includes this folder's headers")
endforeach()
forbid(service "app/(cluster|runtime)/" "the service knows a cluster only as a Membership")
forbid(cluster "app/runtime/" "the runtime is the layer above")
foreach(folder service cluster)
  forbid(${folder} "librdkafka|boost/asio|chrono|thread|connectors/common/clock" "the simulation runs this code")
  forbid(${folder} "connectors/kafka/(client|cluster\\.h|kafka_broker|kafka_transport|producer|reader|shard_)"
         "it knows Kafka only as a Broker or a ClusterTransport")
endforeach()
