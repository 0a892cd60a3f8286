#include <algorithm>

#include "app/inspection/sample.h"
#include "connectors/formats/wire_format.h"

namespace freshet {
namespace {

class TopicSample : public Sample {
 public:
  explicit TopicSample(std::vector<SampledRecord> records) : records_(std::move(records)) {}

  DryRun read(const Settings& settings, Time now) const override {
    const bool framed = std::ranges::any_of(
        records_, [](const SampledRecord& each) { return each.value && each.value->starts_with('\0'); });
    DryRun dry_run{framed ? "Kafka records in the Confluent wire format" : "Kafka records"};
    RecordDecoder decoder(settings.input, settings.engine.types);
    for (const SampledRecord& record : records_) {
      const std::size_t before = dry_run.events.size();
      Decoded decoded = decoder.decode({record.key, record.value, record.timestamp}, now, dry_run.events);
      if (decoded.outcome == Decoded::kTryLater) return {dry_run.format, decoded.rejection.message};
      ++dry_run.records;
      if (decoded.outcome == Decoded::kRejected) {
        dry_run.rejections.emplace_back(record.origin, std::move(decoded.rejection));
      } else if (dry_run.events.size() == before) {
        ++dry_run.left_out;
      }
    }
    return dry_run;
  }

  Survey survey(const Settings& settings) const override {
    Survey survey;
    WireFormat wire(settings.input.registry);
    for (const SampledRecord& record : records_) {
      std::string_view json;
      if (survey.rows.size() == kMaxSurveyedRows) break;
      if (!record.value || wire.value_to_json(*record.value, json).outcome != Decoded::kAccepted) continue;
      survey.rows.emplace_back();
      survey.add_json(json, "");
      if (survey.rows.back().empty()) continue;
      if (record.key && wire.key_to_json(*record.key, json).outcome == Decoded::kAccepted)
        survey.add_json(json, "$key");
    }
    return survey;
  }

 private:
  std::vector<SampledRecord> records_;
};

}  // namespace

std::unique_ptr<Sample> sample_of(std::vector<SampledRecord> records) {
  return std::make_unique<TopicSample>(std::move(records));
}

}  // namespace freshet
