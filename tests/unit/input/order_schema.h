#pragma once

namespace freshet::testing {

// Uses every kind of Avro type.
inline constexpr const char* kOrderSchema = R"({"type":"record","name":"Order","namespace":"shop","fields":[
  {"name":"customer","type":["null",{"type":"string","avro.java.string":"String"}],"default":null},
  {"name":"kind","type":{"type":"enum","name":"Kind","symbols":["VIEW","PURCHASE"]}},
  {"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
  {"name":"day","type":{"type":"int","logicalType":"date"}},
  {"name":"lines","type":{"type":"array","items":{"type":"record","name":"Line","fields":[
    {"name":"sku","type":"long"},
    {"name":"stars","type":["null",{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}]}]}}},
  {"name":"gift","type":["null","Line"]},
  {"name":"extra","type":{"type":"map","values":["boolean","float","double"]}},
  {"name":"trace","type":{"type":"fixed","name":"Trace","size":2}}]})";

}  // namespace freshet::testing
