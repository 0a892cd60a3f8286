#pragma once

#include <functional>
#include <memory>

#include "connectors/common/source.h"
#include "connectors/formats/record_decoder.h"
#include "connectors/kafka/broker.h"
#include "connectors/kafka/kafka_settings.h"

namespace freshet {

struct TimeRange {
  std::optional<Time> from;
  std::optional<Time> to;  // The first that is left out.
};

// The records of the input topics that are there when it is made and whose Kafka timestamps lie in a range. It commits
// and publishes nothing. Partitions are merged by timestamp, then topic and number, so the order is repeatable.
// With `items`, the catalogue topic is read too, from its start. Throws FatalError for a missing topic, or when Kafka
// stays away. For one thread at a time.
class RangeSource final : public Source {
 public:
  RangeSource(const KafkaAccess& access, const TimeRange& range, const InputSettings& input, const EventTypes& types,
              Time now, const std::optional<InputSettings>& items = std::nullopt);
  ~RangeSource() override;

  // The first few bad records are reported on stderr; all count as records.
  void read(Batch& batch, std::size_t max_records) override;
  // In place of `read`: hands over the next record undecoded, with its origin such as "events[2]@17". False at the end.
  bool read_raw(const std::function<void(const InputRecord& record, const std::string& origin)>& visit);
  // Of the record that is being visited.
  RecordHeaders headers() const;

  std::uint64_t rejected() const;
  // Such as "3 records rejected: 2 bad_rating, 1 unknown_type". Empty if none was.
  std::string summary() const;
  // An upper bound on the number of records, for showing progress.
  std::uint64_t total() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace freshet
