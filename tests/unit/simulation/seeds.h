#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace freshet::testing {

// Which schedules a simulation runs. SIMULATION_FIRST and SIMULATION_SEEDS choose others, or one that failed.
struct Seeds {
  explicit Seeds(std::uint64_t usual_count)
      : first(variable("SIMULATION_FIRST", 1)),
        count(variable("SIMULATION_SEEDS", usual_count)),
        enough_for_every_fault(count >= usual_count) {}

  static std::string recipe(std::uint64_t seed) {
    return "SIMULATION_FIRST=" + std::to_string(seed) + " SIMULATION_SEEDS=1";
  }

  std::uint64_t first, count;
  bool enough_for_every_fault;

 private:
  static std::uint64_t variable(const char* name, std::uint64_t otherwise) {
    const char* text = std::getenv(name);
    return text == nullptr ? otherwise : std::stoull(text);
  }
};

}  // namespace freshet::testing
