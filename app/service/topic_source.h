#pragma once

#include <set>

#include "app/service/clock.h"
#include "app/service/input_start.h"
#include "app/service/reject_log.h"
#include "app/settings.h"
#include "connectors/source.h"

namespace freshet {

// The input topics as a live source. Its bookmark stands just after the records that it has handed over.
class TopicSource final : public Source {
 public:
  TopicSource(Broker& broker, const Clock& clock, InputStart start, const Settings& settings);

  void read(Batch& batch, std::size_t max_records) override;
  void follow_added_partitions();
  // Call it when the last batch's lists are out.
  void note_delay(DelayHistogram& histogram) const;

  const InputBookmark& bookmark() const { return bookmark_; }
  // Whether the bookmark has moved since the last call.
  bool take_moved() { return std::exchange(moved_, false); }
  // Whether it has accepted an event since the last call that a cluster would have rejected.
  bool take_departure() { return std::exchange(departed_, false); }
  // All that the input held at the start has been read.
  bool caught_up() const { return unreached_ends_.empty(); }
  // Every partition was at its end when last heard from.
  bool drained() const { return unfinished_.empty(); }
  std::uint64_t records() const { return records_; }
  std::uint64_t lag() const { return reader_->lag(); }
  const RejectCounts& rejects() const { return rejects_.counts(); }
  const std::string& waiting_for() const { return waiting_for_; }
  // Set when reading cannot go on. It is not thrown, so that what was read before it can still be stored.
  std::exception_ptr failure() const { return failure_; }

 private:
  const TopicRecord* peek();
  // False if the record must wait.
  bool decode(const TopicRecord& record, Time now, Batch& batch);
  void pass(const TopicRecord& record);

  Broker& broker_;
  const Clock& clock_;
  const bool in_cluster_;
  RecordDecoder decoder_;
  RejectLog rejects_;
  InputBookmark bookmark_;
  Offsets unreached_ends_;
  std::set<Partition> unfinished_;
  std::unique_ptr<TopicReader> reader_;
  const Partition* current_partition_ = nullptr;
  InputPosition* current_position_ = nullptr;
  std::vector<Time> timestamps_;
  std::string waiting_for_;
  std::exception_ptr failure_;
  std::uint64_t records_ = 0;
  bool moved_ = false, departed_ = false;
};

}  // namespace freshet
