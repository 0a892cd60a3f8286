#pragma once

#include <memory>

#include "app/settings/settings.h"
#include "connectors/formats/attributes.h"
#include "connectors/formats/record_decoder.h"
#include "connectors/formats/survey.h"

namespace freshet {

// How a sample reads under some settings.
struct DryRun {
  std::string format;
  std::string problem;  // Why nothing could be read.
  // For a delimited file: each column's name and the field that it is read as, which is empty if it is unused.
  std::vector<std::pair<std::string, std::string>> columns;
  std::size_t records = 0;
  std::size_t left_out = 0;
  std::vector<Event> events;
  std::vector<std::pair<std::string, Rejection>> rejections;  // Each with its place, such as "line 7".
  std::vector<Misreading> misreadings;
  std::vector<std::string> catalogue;  // How a catalogue's columns were read, and the warnings about them.

  void describe(const CatalogueColumns& read_columns) {
    catalogue = read_columns.warnings();
    catalogue.insert(catalogue.begin(), read_columns.describe());
  }
};

// The first records of a file or a topic, kept so that they can be read under several settings. Not thread-safe.
class Sample {
 public:
  virtual ~Sample() = default;
  virtual DryRun read(const Settings& settings, Time now, Content content) const = 0;
  virtual Survey survey(const Settings& settings) const = 0;
};

inline constexpr std::size_t kMaxSampleBytes = 32 * kMiB, kMaxSurveyedRows = 2000;

std::unique_ptr<Sample> sample_file(const std::string& path, std::size_t max_records);

struct SampledRecord {
  std::string origin;
  std::optional<std::string> key;
  std::optional<std::string> value;
  std::optional<Time> timestamp;
};

std::unique_ptr<Sample> sample_of(std::vector<SampledRecord> records);

}  // namespace freshet
