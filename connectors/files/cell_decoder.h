#pragma once

#include "connectors/files/columns.h"
#include "connectors/formats/json_decoder.h"

namespace freshet {

// Turns the cells of a delimited file's rows into events. For one thread at a time.
class CellDecoder {
 public:
  CellDecoder(const InputSettings& settings, const EventTypes& types, Content content, bool decimal_comma);

  // Before the first row, and again at each further header.
  void use_columns(Columns columns);
  const Columns& columns() const { return columns_; }

  // Appends the row's events, of which a filtered one has none.
  Verdict decode(const std::vector<RawValue>& cells, Time now, std::vector<Event>& events);

  // Whether the value is that of a whole order: its column is filled down, beside a price for each line.
  bool values_orders() const { return values_orders_; }
  // If so, the events of a row have the value that their price gives, and this is the last row's.
  std::optional<double> order_value() const { return order_value_; }

  MisreadingWatch& watch() { return json_ ? json_->watch() : builder_.watch(); }
  const CatalogueColumns& catalogue_columns() const {
    return json_ ? json_->catalogue_columns() : builder_.catalogue_columns();
  }

 private:
  RawValue cell(std::size_t column) const { return column < cells_->size() ? (*cells_)[column] : RawValue{}; }
  bool holds(const std::pair<std::size_t, FilterCondition>& test) const;
  Filtered test_filter() const;
  void fill_down();
  void gather_fields();
  void gather_members();
  Verdict decode_as_json(Time now, std::vector<Event>& events);

  EventTypes types_;
  Content content_;
  EventBuilder builder_;
  std::optional<JsonDecoder> json_;
  Columns columns_;
  std::vector<std::pair<Field, std::size_t>> sources_;
  std::vector<bool> is_read_;
  const std::vector<RawValue>* cells_ = nullptr;
  std::vector<RawValue> filled_cells_;
  std::vector<std::string> above_;  // For each of Columns::fill_down.
  bool values_orders_ = false;
  std::optional<double> order_value_;
  RawEvent raw_;
};

}  // namespace freshet
