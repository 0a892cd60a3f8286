#pragma once

#include "connectors/formats/attributes.h"
#include "connectors/formats/record_decoder.h"

namespace freshet {

// Turns the records of a catalogue topic into kDescribeItem events at the records' timestamps. A tombstone or a deleted
// row makes the item unavailable, and any other row available, unless it says otherwise. For one thread.
class CatalogueDecoder {
 public:
  // Takes Settings::items, and keeps a copy.
  explicit CatalogueDecoder(const InputSettings& settings);
  ~CatalogueDecoder();

  // As RecordDecoder::decode.
  Decoded decode(const InputRecord& record, Time now, std::vector<Event>& events);
  const CatalogueColumns& columns() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace freshet
