#include <algorithm>

#include "app/inspection/sample.h"
#include "connectors/formats/catalogue_decoder.h"
#include "connectors/formats/wire_format.h"

namespace freshet {
namespace {

class TopicSample : public Sample {
 public:
  explicit TopicSample(std::vector<SampledRecord> records) : records_(std::move(records)) {}

  DryRun read(const Settings& settings, Time now, Content content) const override {
    if (content == Content::kCatalogue) {
      CatalogueDecoder decoder(settings.items);
      DryRun dry_run = read_with(decoder, now);
      dry_run.describe(decoder.columns());
      return dry_run;
    }
    RecordDecoder decoder(settings.input, settings.engine.types);
    DryRun dry_run = read_with(decoder, now);
    dry_run.misreadings = decoder.new_misreadings(/*at_end=*/true);
    return dry_run;
  }

  Survey survey(const Settings& settings) const override {
    Survey survey(Survey::kJsonPaths, settings.input);
    WireFormat wire(settings.input.registry);
    for (const SampledRecord& record : records_) {
      std::string_view json;
      if (survey.rows == kMaxSurveyedRows) break;
      if (!record.value || wire.value_to_json(*record.value, json).outcome != Decoded::kAccepted) continue;
      const std::size_t before = survey.rows;
      survey.add_record(json);
      if (survey.rows == before || survey.paths.empty()) continue;
      if (record.key && wire.key_to_json(*record.key, json).outcome == Decoded::kAccepted)
        survey.add_json(json, "$key");
    }
    return survey;
  }

 private:
  template <class Decoder>
  DryRun read_with(Decoder& decoder, Time now) const {
    const bool framed = std::ranges::any_of(
        records_, [](const SampledRecord& each) { return each.value && each.value->starts_with('\0'); });
    DryRun dry_run{framed ? "Kafka records in the Confluent wire format" : "Kafka records"};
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

  std::vector<SampledRecord> records_;
};

}  // namespace

std::unique_ptr<Sample> sample_of(std::vector<SampledRecord> records) {
  return std::make_unique<TopicSample>(std::move(records));
}

}  // namespace freshet
