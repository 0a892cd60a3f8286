#include "connectors/formats/rejection.h"

#include <fmt/format.h>
#include <simdjson.h>

#include "connectors/formats/limits.h"

namespace freshet {

Rejection record_too_large() {
  return {RejectCause::kTooLarge, fmt::format("the record is over {} MiB long", kMaxRecordBytes / kMiB)};
}

Rejection record_too_deep() {
  return {RejectCause::kTooLarge, fmt::format("the record is nested over {} levels deep", kMaxNesting)};
}

bool is_utf8(std::string_view text) {
  unsigned char bits = 0;
  for (const char letter : text) bits |= static_cast<unsigned char>(letter);
  return bits < 0x80 || simdjson::validate_utf8(text.data(), text.size());
}

std::string excerpt(std::string_view text, std::size_t max_bytes) {
  std::string result;
  while (!text.empty() && result.size() < max_bytes) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::string_view letter = text.substr(0, lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4);
    const bool control = lead < ' ' || lead == 0x7F || (letter >= "\xC2\x80" && letter < "\xC2\xA0");
    const bool plain = !control && is_utf8(letter);
    result += plain ? std::string(letter) : fmt::format("\\x{:02X}", lead);
    text.remove_prefix(plain ? letter.size() : 1);
  }
  return text.empty() ? result : result + "...";
}

}  // namespace freshet
