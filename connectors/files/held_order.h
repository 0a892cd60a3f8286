#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "connectors/files/row_reader.h"

namespace freshet {

// Holds rows back until their order has ended, so that what was paid for all of it can be shared among its lines.
class HeldOrder {
 public:
  // `paid` is what the row says of its whole order.
  void add(Row row, std::vector<Event> events, std::optional<double> paid);
  // No further row belongs to the order.
  void close();
  // Gives the next row of an order that has ended, as RowReader::next does.
  bool take(std::vector<Event>& events, Row& row);

 private:
  struct HeldRow {
    Row row;
    std::vector<Event> events;
  };

  std::deque<HeldRow> rows_;
  std::size_t ended_ = 0;  // So many rows at the front.
  std::string order_;
  std::optional<double> paid_;
};

}  // namespace freshet
