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

// The same for Protobuf.
inline constexpr const char* kOrderProto = R"(syntax = "proto3";
package shop;
import "confluent/meta.proto";
import "confluent/type/decimal.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
import "google/type/date.proto";
import "google/type/money.proto";
message Key { string id = 1; }
message Order {
  enum Kind { VIEW = 0; PURCHASE = 1; }
  message Line {
    int64 sku = 1;
    confluent.type.Decimal stars = 2 [(confluent.field_meta) = { params: [{ key: "scale", value: "2" }] }];
  }
  string customer_id = 1;
  Kind kind = 2;
  google.protobuf.Timestamp at = 3;
  repeated Line lines = 4;
  map<int32, bool> flags = 5;
  google.protobuf.Struct extra = 6;
  google.protobuf.Int32Value visits = 7;
  optional float rating = 8;
  uint32 stock = 9;
  oneof origin { bytes trace = 10; Order earlier = 11; }
  google.type.Date day = 12;
  google.type.Money total = 13;
})";

}  // namespace freshet::testing
