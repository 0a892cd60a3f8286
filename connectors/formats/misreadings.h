#pragma once

#include <array>
#include <set>

#include "connectors/formats/input_settings.h"
#include "connectors/formats/raw_event.h"
#include "connectors/formats/spelling_watch.h"
#include "connectors/formats/survey.h"
#include "engine/events/currencies.h"
#include "engine/events/event.h"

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
  // After each record or row, for its fields that are not read. One that gave no interaction is passed over.
  void note_record(std::string_view json);
  void note_row(const std::vector<std::string>& columns, const std::vector<RawValue>& cells);
  // For an amount that was read.
  void note_amount(Field field, const RawValue& amount);
  void note_currency(const CurrencyName& name);
  // For a field that counts as absent: what is wrong with it, and perhaps a clause about another way to mend that.
  void note_unread(Field field, const std::string& flaw, std::string_view or_else = "");
  void note_position_zero();
  // For fields that are read under their own names, since a file lacks what their settings name.
  void note_stand_ins(const std::vector<Field>& fields, const InputSettings& settings);
  // Those that it has not given before. Unless the input has ended, it looks only once the events have doubled.
  std::vector<Misreading> news(bool at_end);

 private:
  struct ValuedLine {
    std::string order, item;
    Money value = 0;
    double listed = 0;  // The price times the quantity.
  };

  void note_purchase(const RawEvent& raw, const Event& event);
  void note_spelling(Field field, const std::string& id);
  void note_line(const Event& event);
  void note_login(const Event& event);
  void note_sample(const Event& event);
  // Null if the last record is to be passed over.
  Survey* survey_for_record(Survey::Naming naming, std::size_t bytes);
  void judge_survey(std::vector<Misreading>& found) const;
  void judge_ratings(std::vector<Misreading>& found) const;
  void judge_ids(std::vector<Misreading>& found) const;

  InputSettings settings_;
  bool watches_outcome_, watches_quantity_, watches_orders_;
  std::uint64_t events_ = 0, judged_events_ = 0;
  std::uint64_t rated_ = 0, zeros_ = 0, ones_ = 0, fractions_ = 0;
  Hundredths lowest_ = kMaxHundredths, highest_ = -kMaxHundredths;
  std::uint64_t failures_ = 0, successes_ = 0, other_outcomes_ = 0, negative_quantities_ = 0, order_lines_ = 0;
  std::uint64_t purchases_ = 0, valued_ = 0, priced_ = 0;  // The last two earn their value, or else their price.
  ValuedLine last_valued_;
  std::uint64_t signs_of_order_totals_ = 0;
  bool has_values_of_lines_ = false;  // Two lines of one order differed in their values.
  bool saw_decimal_comma_ = false;
  std::optional<Misreading> point_in_doubt_;  // Once there is a decimal comma too.
  Currency last_currency_;
  bool saw_currencies_ = false;
  CurrencyName guessed_currency_;  // From a sign that several share.
  // The user and the item of every `stride_`th event.
  std::vector<std::array<std::string, 2>> sample_;
  std::uint64_t stride_ = 1;
  // Of users and of items.
  std::array<SpellingWatch, 2> spellings_;
  std::array<bool, 2> saw_two_spellings_{};
  bool saw_user_as_alias_ = false, saw_shared_line_ = false, saw_position_zero_ = false;
  std::array<std::string, 3> last_line_;  // With its user and its order.
  std::string item_of_last_line_;
  // Of the first records. Later surveys each take a thin sample, since an export's deletes may follow a long snapshot.
  std::optional<Survey> survey_;
  std::uint64_t events_at_last_record_ = 0, records_ = 0, survey_stride_ = 1;
  std::size_t surveyed_bytes_ = 0;
  std::vector<Misreading> signs_;  // That need no more evidence.
  std::array<bool, kFieldCount> was_unreadable_{};
  std::set<std::string> told_;
};

bool is_email_address(std::string_view text);

}  // namespace freshet
