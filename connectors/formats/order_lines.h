#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/events/event.h"

namespace freshet {

inline bool is_order_line(const Event& event) { return event.action == Action::kReturn || event.type == "purchase"; }

// Whether a field that is merely called `line` can be trusted to hold an id, and not a word such as "Garden".
inline bool looks_like_line_id(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

// The id of a line that has two parts, within the limit of any id.
std::string joined_line(std::string_view first, std::string_view second);

// The purchases and returns of one JSON record, which make sense only together. Scopes are those of JsonScanner.
class OrderLines {
 public:
  struct Line {
    std::size_t event = 0;
    // The scope around it, if it is an array's element. One with a time of its own is an event, and may be a duplicate.
    std::optional<std::uint32_t> array;
    std::optional<std::uint32_t> shared_value;  // The scope of its value, if that stands outside the element.
    bool has_own_value = false;
    std::optional<double> price;  // Of one unit.
  };

  void clear() { lines_.clear(); }
  void add(const Line& line) { lines_.push_back(line); }
  // Gives each line its part of a shared value, and makes one event of those that the engine could not tell apart.
  void settle(std::vector<Event>& events) const;

 private:
  void split_shared_values(std::vector<Event>& events) const;
  void join_equal_lines(std::vector<Event>& events) const;

  std::vector<Line> lines_;
};

}  // namespace freshet
