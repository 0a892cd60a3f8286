#pragma once

#include "connectors/files/row_reader.h"

namespace freshet {

// Finds the JSON records of a file: its lines, or the objects that an array holds or that span lines. For one thread at
// a time.
class JsonFramer {
 public:
  JsonFramer(LineReader& lines, FileLayout::Format format) : lines_(lines), format_(format) {}

  // False at the end. Unless the row is rejected, `json` is set until the next call.
  bool next(std::string_view& json, Row& row);

 private:
  bool next_line(std::string_view& json, Row& row);
  bool next_object(std::string_view& json, Row& row);
  bool find_object_start(Row& row);

  LineReader& lines_;
  FileLayout::Format format_;
  Line line_;  // What is left of it.
  bool in_array_ = false;
  std::string object_;
};

}  // namespace freshet
