#pragma once

#include "engine/cells/books/exposures.h"
#include "engine/store/tables.h"

// The tables that format 2 had and the current format lacks.
namespace freshet::format_2 {

inline constexpr auto kExposures = static_cast<TableTag>('z' << 8 | 'e'),
                      kLogins = static_cast<TableTag>('z' << 8 | 'l'),
                      kOrdersMeta = static_cast<TableTag>('z' << 8 | 'o'),
                      kPurchases = static_cast<TableTag>('z' << 8 | 'p');

// A purchase or a return. kPurchases holds each user's lines in time order.
struct OrderLine {
  Time time = 0;
  std::uint64_t order = 0;
  Money value = 0;
  ItemId item = 0;
  float quantity = 0;
  ScenarioId credit = kNoScenario;
  bool is_return = false;
  bool is_returned = false;
  bool is_paired = false;
  std::array<char, 3> unused{};
};

struct Exposure {
  Time time;
  std::uint32_t name_at;
  ScenarioId scenario;
  std::uint8_t name_last;
  bool is_click;
};

}  // namespace freshet::format_2
