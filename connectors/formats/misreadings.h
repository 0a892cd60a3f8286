#pragma once

#include <array>
#include <set>

#include "connectors/formats/input_settings.h"
#include "connectors/formats/raw_event.h"
#include "engine/event.h"

namespace freshet {

// A sign that valid events do not say what their writer meant.
struct Misreading {
  std::string message;
  std::string setting;
  std::string value;  // Empty where only the user can tell; the message then says what to do.

  std::string warning() const;
};

// Looks for such signs in a stream of events, at a constant cost for each. For one thread at a time.
class MisreadingWatch {
 public:
  explicit MisreadingWatch(const InputSettings& settings);

  void note(const RawEvent& raw, const Event& event);
  // For an amount that was read.
  void note_amount(Field field, const RawValue& amount);
  // For an amount that counts as absent.
  void note_unreadable(Field field, std::string_view text);
  // For fields that are read under their own names, since a file lacks what their settings name.
  void note_stand_ins(const std::vector<Field>& fields, const InputSettings& settings);
  // Those that it has not given before. Unless the input has ended, it looks only once the events have doubled.
  std::vector<Misreading> news(bool at_end);

 private:
  void note_sample(const Event& event);
  void judge_ratings(std::vector<Misreading>& found) const;
  void judge_ids(std::vector<Misreading>& found) const;

  std::vector<std::string> missing_;
  bool watches_outcome_, watches_quantity_, watches_orders_;
  std::uint64_t events_ = 0, judged_events_ = 0;
  std::uint64_t rated_ = 0, zeros_ = 0, ones_ = 0, fractions_ = 0;
  Hundredths lowest_ = kMaxHundredths, highest_ = -kMaxHundredths;
  std::uint64_t failures_ = 0, successes_ = 0, other_outcomes_ = 0, negative_quantities_ = 0, order_lines_ = 0;
  bool saw_decimal_comma_ = false;
  std::optional<Misreading> point_in_doubt_;  // Once there is a decimal comma too.
  // The user and the item of every `stride_`th event.
  std::vector<std::array<std::string, 2>> sample_;
  std::uint64_t stride_ = 1;
  std::vector<Misreading> spellings_;
  std::array<bool, kFieldCount> was_unreadable_{};
  std::set<std::string> told_;
};

bool is_email_address(std::string_view text);

}  // namespace freshet
