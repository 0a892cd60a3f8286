#pragma once

#include "app/service/status.h"
#include "connectors/kafka/broker.h"

namespace freshet {

// Counts bad records, writes their dead letters, and raises an alarm when nearly all records are bad. Use it only on
// the engine's thread.
class RejectLog {
 public:
  explicit RejectLog(Broker& broker) : broker_(broker) {}

  // `record` must be the reader's current record, whose headers are copied to the dead letter.
  void reject(const TopicRecord& record, const TopicReader& reader, const Rejection& rejection, Time now);
  // Updates the alarm. Call it after each read, even an empty one, with the number of records, good or bad.
  void review(std::uint64_t records, Time now);

  const RejectCounts& counts() const { return counts_; }

 private:
  bool type_is_due(const std::string& type, Time now);

  struct Window {
    std::uint64_t records = 0;
    std::array<std::uint64_t, kRejectCauseNames.size()> rejects{};
  };

  Broker& broker_;
  RejectCounts counts_;
  Window window_;  // The counts since the alarm was last evaluated.
  std::array<std::string, kRejectCauseNames.size()> examples_;
  Time last_verdict_ = 0, last_alarm_ = 0;
  std::map<std::string, Time> last_dead_letter_of_type_;
};

}  // namespace freshet
