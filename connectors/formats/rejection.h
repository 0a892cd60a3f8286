#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace freshet {

enum class RejectCause : std::uint8_t {
  kEmpty,
  kTooLarge,
  kEncoding,
  kMalformed,
  kSchema,
  kMissingField,
  kBadId,
  kBadRating,
  kBadTime,
  kFutureTime,
  kBadDetails,
  kUnknownType,
};

// Metrics and dead-letter headers carry these names, so they never change.
inline constexpr std::array<std::string_view, 12> kRejectCauseNames = {
    "empty",  "too_large",  "encoding", "malformed",   "schema",      "missing_field",
    "bad_id", "bad_rating", "bad_time", "future_time", "bad_details", "unknown_type"};

constexpr std::string_view name_of(RejectCause cause) { return kRejectCauseNames[static_cast<std::size_t>(cause)]; }

// Why a record or a row gave no event. The message and the type are short, valid UTF-8 without control characters.
struct Rejection {
  RejectCause cause = RejectCause::kMalformed;
  std::string message;
  std::string type;  // For kUnknownType: the name as `weights.TYPE` would spell it.
  std::string item;  // The id of the row's item, if that could be read. It is raw text, unfit for a message.
};

// Nothing, if all is well.
using Verdict = std::optional<Rejection>;

// Users' bytes made fit for a message: cut short, with control characters and invalid UTF-8 as \xNN.
std::string excerpt(std::string_view text, std::size_t max_bytes = 60);

bool is_utf8(std::string_view text);

Rejection record_too_large();
Rejection record_too_deep();

}  // namespace freshet
