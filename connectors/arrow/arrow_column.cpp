#include "connectors/arrow/arrow_column.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "connectors/formats/list_json.h"

namespace freshet {
namespace {

constexpr std::int64_t kArrowSecondsPerDay = 86'400;
constexpr std::array<std::int64_t, 10> kArrowPowersOfTen = {1,       10,        100,        1'000,       10'000,
                                                            100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

const char* arrow_bytes(const ArrowArray& array, std::int64_t buffer) {
  return static_cast<const char*>(array.buffers[buffer]);
}

// Buffers need not be aligned.
template <class Number>
Number arrow_load(const char* bytes, std::int64_t at = 0) {
  Number number{};
  std::memcpy(&number, bytes + at * static_cast<std::int64_t>(sizeof(Number)), sizeof(Number));
  return number;
}

bool arrow_bit(const char* bits, std::int64_t at) {
  return (static_cast<unsigned char>(bits[at / 8]) >> (at % 8) & 1) != 0;
}

template <class... Number>
std::string_view spell_into(std::string& room, Number... number_and_format) {
  constexpr std::size_t kRoom = 48;
  if (room.size() < kRoom) room.resize(kRoom);
  return {room.data(), std::to_chars(room.data(), room.data() + kRoom, number_and_format...).ptr};
}

// pandas makes floats of integers where one is missing, so a whole number is written as an integer. One that is too
// large to be exact is not, so that it cannot pass for an id.
template <class Float>
RawValue spell_float(Float number, std::string& room) {
  constexpr auto kExact = static_cast<Float>(std::int64_t{1} << std::numeric_limits<Float>::digits);
  if (std::isnan(number)) return {};
  if (std::isinf(number)) return {RawValue::kText, number > 0 ? "Infinity" : "-Infinity"};
  if (std::abs(number) >= kExact) {
    room = fmt::format("{:.1f}", number);
    if constexpr (sizeof(Float) < sizeof(double)) room = fmt::format("{:.9e}", number);
    return {RawValue::kNumber, room};
  }
  if (number == std::trunc(number)) return {RawValue::kNumber, spell_into(room, static_cast<std::int64_t>(number))};
  return {RawValue::kNumber, spell_into(room, number)};
}

float float_of_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 0   ? std::ldexp(fraction, -24)
                     : exponent < 31 ? std::ldexp(fraction + 1024, exponent - 25)
                     : fraction == 0 ? std::numeric_limits<float>::infinity()
                                     : std::numeric_limits<float>::quiet_NaN();
  return bits >> 15 != 0 ? -size : size;
}

// The integer divided by ten to the power of `places`, without zeros at the end of its fraction.
std::string with_decimal_point(std::string integer, int places) {
  if (places <= 0) return integer == "0" ? integer : integer.append(-places, '0');
  const std::size_t sign = integer[0] == '-' ? 1 : 0, fraction = places;
  if (integer.size() - sign <= fraction) integer.insert(sign, fraction + 1 - (integer.size() - sign), '0');
  integer.insert(integer.size() - fraction, ".");
  integer.erase(integer.find_last_not_of('0') + 1);
  if (integer.ends_with('.')) integer.pop_back();
  return integer;
}

// From two's complement, with the lowest byte first.
std::string digits_of_wide_integer(const char* bytes, std::int64_t width) {
  boost::multiprecision::int512_t number = static_cast<signed char>(bytes[width - 1]);
  for (std::int64_t at = width - 2; at >= 0; --at) number = number * 256 + static_cast<unsigned char>(bytes[at]);
  return number.str();
}

std::int64_t floor_divided(std::int64_t number, std::int64_t by) { return number / by - (number % by < 0 ? 1 : 0); }

std::string spell_day(std::int64_t days) {
  // Years of over four digits are refused later, and must not wrap round into a real one here.
  constexpr std::int64_t kMostDays = 5'000'000;
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(std::clamp(days, -kMostDays, kMostDays))));
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

std::string spell_time_of_day(std::int64_t ticks, int places) {
  const std::int64_t per_second = kArrowPowersOfTen[places], seconds = ticks / per_second;
  return fmt::format("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                     with_decimal_point(std::to_string(ticks % per_second), places).substr(1));
}

// Arrow counts from the epoch in UTC whatever the zone, and a time without a zone is taken as UTC.
RawValue spell_timestamp(std::int64_t ticks, int places, ArrowColumn::Times times, std::string& room) {
  // From here on, an epoch number is read as nanoseconds.
  constexpr std::int64_t kLeastNanoseconds = 100'000'000'000'000'000;
  const std::int64_t to_nanoseconds = kArrowPowersOfTen[9 - places];
  if (times == ArrowColumn::Times::kQuickestToRead && ticks >= kLeastNanoseconds / to_nanoseconds &&
      ticks <= INT64_MAX / to_nanoseconds)
    return {RawValue::kNumber, spell_into(room, ticks * to_nanoseconds)};
  const std::int64_t per_day = kArrowSecondsPerDay * kArrowPowersOfTen[places];
  room = fmt::format("{}T{}Z", spell_day(floor_divided(ticks, per_day)),
                     spell_time_of_day((ticks % per_day + per_day) % per_day, places));
  return {RawValue::kText, room};
}

std::string spell_uuid(const char* bytes) {
  const std::span all(reinterpret_cast<const unsigned char*>(bytes), 16);
  std::string text = fmt::format("{:02x}", fmt::join(all, ""));
  for (const std::size_t dash : {8, 13, 18, 23}) text.insert(dash, "-");
  return text;
}

// A short text lies in its view, and a longer one in one of the buffers that follow the views.
std::string_view viewed_text(const ArrowArray& array, std::int64_t at) {
  constexpr std::size_t kMostInline = 12;
  const char* view = arrow_bytes(array, 1) + 16 * at;
  const std::size_t size = arrow_load<std::uint32_t>(view);
  if (size <= kMostInline) return {view + 4, size};
  return {arrow_bytes(array, 2 + arrow_load<std::int32_t>(view, 2)) + arrow_load<std::int32_t>(view, 3), size};
}

// Metadata is a count of pairs, and then each key and each value after its length.
std::string_view arrow_extension_name(const char* metadata) {
  if (metadata == nullptr) return "";
  const auto take_count = [&metadata] { return arrow_load<std::uint32_t>(std::exchange(metadata, metadata + 4)); };
  const auto take_text = [&] {
    const std::size_t size = take_count();
    return std::string_view(std::exchange(metadata, metadata + size), size);
  };
  for (std::uint32_t pairs = take_count(); pairs > 0; --pairs) {
    const std::string_view key = take_text(), value = take_text();
    if (key == "ARROW:extension:name") return value;
  }
  return "";
}

// Those after the colon of a format such as d:19,10,256.
std::vector<int> numbers_of_format(std::string_view format) {
  std::vector<int> numbers;
  for (const char* at = format.data() + format.find(':'); at < format.end();)
    at = std::from_chars(at + 1, format.end(), numbers.emplace_back()).ptr;
  return numbers;
}

}  // namespace

ArrowColumn::ArrowColumn(const ArrowSchema& schema) : name_(schema.name != nullptr ? schema.name : "") {
  read_format(schema.format, schema.metadata);
  for (std::int64_t at = 0; at < schema.n_children; ++at) children_.emplace_back(*schema.children[at]);
  if (schema.dictionary == nullptr) return;
  type_ = Type::kDictionary;
  children_.emplace_back(*schema.dictionary);
}

void ArrowColumn::read_format(std::string_view format, const char* metadata) {
  struct Known {
    std::string_view start;
    Type type;
    std::int64_t width = 0;
    int places = 0;
  };
  using enum Type;
  static constexpr Known kFormats[] = {{"n", kNull},
                                       {"b", kBoolean},
                                       {"c", kSigned, 1},
                                       {"s", kSigned, 2},
                                       {"i", kSigned, 4},
                                       {"l", kSigned, 8},
                                       {"C", kUnsigned, 1},
                                       {"S", kUnsigned, 2},
                                       {"I", kUnsigned, 4},
                                       {"L", kUnsigned, 8},
                                       {"e", kFloat, 2},
                                       {"f", kFloat, 4},
                                       {"g", kFloat, 8},
                                       {"u", kText, 4},
                                       {"U", kText, 8},
                                       {"z", kText, 4},
                                       {"Z", kText, 8},
                                       {"vu", kTextView},
                                       {"vz", kTextView},
                                       {"d:", kDecimal},
                                       {"w:", kFixedBytes},
                                       {"tdD", kDate, 4},
                                       {"tdm", kDate, 8},
                                       {"tts", kTimeOfDay, 4},
                                       {"ttm", kTimeOfDay, 4, 3},
                                       {"ttu", kTimeOfDay, 8, 6},
                                       {"ttn", kTimeOfDay, 8, 9},
                                       {"tss", kTimestamp, 8},
                                       {"tsm", kTimestamp, 8, 3},
                                       {"tsu", kTimestamp, 8, 6},
                                       {"tsn", kTimestamp, 8, 9},
                                       {"tDs", kDuration, 8},
                                       {"tDm", kDuration, 8, 3},
                                       {"tDu", kDuration, 8, 6},
                                       {"tDn", kDuration, 8, 9},
                                       {"+l", kList, 4},
                                       {"+L", kList, 8},
                                       {"+vl", kListView, 4},
                                       {"+vL", kListView, 8},
                                       {"+w:", kFixedList},
                                       {"+s", kStruct},
                                       {"+m", kMap, 4},
                                       {"+r", kRuns}};
  const Known* known =
      std::ranges::find_if(kFormats, [&](const Known& each) { return format.starts_with(each.start); });
  if (known == std::end(kFormats)) return;
  type_ = known->type;
  width_ = known->width;
  places_ = known->places;
  is_unsigned_ = type_ == kUnsigned;
  if (type_ == kFixedBytes || type_ == kFixedList) width_ = numbers_of_format(format).at(0);
  if (type_ == kFixedBytes && width_ == 16 && arrow_extension_name(metadata) == "arrow.uuid") type_ = kUuid;
  if (type_ != kDecimal) return;
  const std::vector<int> numbers = numbers_of_format(format);
  places_ = numbers.at(1);
  width_ = numbers.size() > 2 ? numbers[2] / 8 : 16;
}

std::int64_t ArrowColumn::integer(const ArrowArray& array, int buffer, std::int64_t at) const {
  const char* bytes = arrow_bytes(array, buffer);
  if (width_ == 8) return arrow_load<std::int64_t>(bytes, at);
  const std::int64_t bits = width_ == 4   ? arrow_load<std::uint32_t>(bytes, at)
                            : width_ == 2 ? arrow_load<std::uint16_t>(bytes, at)
                                          : arrow_load<std::uint8_t>(bytes, at);
  const std::int64_t sign = is_unsigned_ ? 0 : std::int64_t{1} << (8 * width_ - 1);
  return (bits ^ sign) - sign;
}

std::int64_t ArrowColumn::run_of(const ArrowArray& array, std::int64_t at) const {
  const ArrowArray& ends = *array.children[0];
  std::int64_t low = 0;
  for (std::int64_t high = ends.length; low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    if (children_[0].integer(ends, 1, ends.offset + middle) <= at) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

RawValue ArrowColumn::nested(const ArrowArray& array, std::int64_t at, std::string& room) const {
  const bool is_object = type_ == Type::kStruct || type_ == Type::kMap;
  std::int64_t begin = 0, end = array.n_children;
  if (type_ != Type::kStruct) {
    begin = type_ == Type::kFixedList ? at * width_ : integer(array, 1, at);
    end = type_ == Type::kFixedList  ? begin + width_
          : type_ == Type::kListView ? begin + integer(array, 2, at)
                                     : integer(array, 1, at + 1);
  }
  room = is_object ? "{" : "[";
  for (std::int64_t each = begin; each < end; ++each) {
    if (each > begin) room += ',';
    if (type_ == Type::kStruct) {
      room.append(json_string(children_[each].name_)).append(":");
      children_[each].append_json(*array.children[each], at, room);
    } else if (type_ == Type::kMap) {
      const ArrowArray& pairs = *array.children[0];
      const std::vector<ArrowColumn>& types = children_[0].children_;
      std::string key;
      room.append(json_string(types[0].value(*pairs.children[0], pairs.offset + each, Times::kRfc3339, key).text));
      types[1].append_json(*pairs.children[1], pairs.offset + each, room += ':');
    } else {
      children_[0].append_json(*array.children[0], each, room);
    }
  }
  room += is_object ? '}' : ']';
  return {is_object ? RawValue::kObject : RawValue::kList, room};
}

RawValue ArrowColumn::value(const ArrowArray& array, std::int64_t row, Times times, std::string& room) const {
  const std::int64_t at = array.offset + row;
  if (type_ == Type::kNull) return {};
  if (type_ == Type::kRuns) return children_[1].value(*array.children[1], run_of(array, at), times, room);
  // A union or an interval. A field that is read from it is rejected as misshapen.
  if (type_ == Type::kUnreadable) return {RawValue::kObject, "{}"};
  if (array.null_count != 0 && array.buffers[0] != nullptr && !arrow_bit(arrow_bytes(array, 0), at)) return {};
  switch (type_) {
    case Type::kBoolean: return {RawValue::kBoolean, arrow_bit(arrow_bytes(array, 1), at) ? "true" : "false"};
    case Type::kSigned: return {RawValue::kNumber, spell_into(room, integer(array, 1, at))};
    case Type::kUnsigned:
      return {RawValue::kNumber, spell_into(room, static_cast<std::uint64_t>(integer(array, 1, at)))};
    case Type::kFloat:
      if (width_ == 8) return spell_float(arrow_load<double>(arrow_bytes(array, 1), at), room);
      if (width_ == 4) return spell_float(arrow_load<float>(arrow_bytes(array, 1), at), room);
      return spell_float(float_of_half(arrow_load<std::uint16_t>(arrow_bytes(array, 1), at)), room);
    case Type::kDecimal:
      room = with_decimal_point(digits_of_wide_integer(arrow_bytes(array, 1) + at * width_, width_), places_);
      return {RawValue::kNumber, room};
    case Type::kText: {
      const std::int64_t begin = integer(array, 1, at), end = integer(array, 1, at + 1);
      if (begin == end) return {RawValue::kText, ""};
      return {RawValue::kText, {arrow_bytes(array, 2) + begin, arrow_bytes(array, 2) + end}};
    }
    case Type::kTextView: return {RawValue::kText, viewed_text(array, at)};
    case Type::kFixedBytes:
      return {RawValue::kText, {arrow_bytes(array, 1) + at * width_, static_cast<std::size_t>(width_)}};
    case Type::kUuid: return {RawValue::kText, room = spell_uuid(arrow_bytes(array, 1) + at * width_)};
    case Type::kDate:
      room = spell_day(floor_divided(integer(array, 1, at), width_ == 8 ? 1000 * kArrowSecondsPerDay : 1));
      return {RawValue::kText, room};
    case Type::kTimeOfDay: return {RawValue::kText, room = spell_time_of_day(integer(array, 1, at), places_)};
    case Type::kTimestamp: return spell_timestamp(integer(array, 1, at), places_, times, room);
    case Type::kDuration:
      return {RawValue::kNumber, room = with_decimal_point(std::to_string(integer(array, 1, at)), places_)};
    case Type::kDictionary: return children_[0].value(*array.dictionary, integer(array, 1, at), times, room);
    default: return nested(array, at, room);
  }
}

void ArrowColumn::append_json(const ArrowArray& array, std::int64_t row, std::string& json) const {
  std::string room;
  const RawValue found = value(array, row, Times::kRfc3339, room);
  if (found.kind == RawValue::kText) {
    json += json_string(found.text);
  } else {
    json += found.given() ? found.text : "null";
  }
}

}  // namespace freshet
