#include "connectors/formats/item_details.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "connectors/formats/limits.h"
#include "engine/base/text.h"
#include "engine/base/text_cursor.h"

namespace freshet {
namespace {

// As JSON, NumPy or PostgreSQL writes an array, or bare numbers with commas or spaces between them.
std::optional<std::vector<float>> parse_embedding(std::string_view text) {
  text = trimmed(text);
  if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('{') && text.ends_with('}')))
    text = text.substr(1, text.size() - 2);
  const auto is_gap = [](char letter) { return letter == ',' || static_cast<unsigned char>(letter) <= ' '; };
  std::vector<float> numbers;
  TextCursor cursor{text};
  for (cursor.take_while(is_gap); !cursor.done(); cursor.take_while(is_gap)) {
    const std::string_view word = cursor.take_while([&is_gap](char letter) { return !is_gap(letter); });
    double number = NAN;
    const bool is_read = std::from_chars(word.begin(), word.end(), number).ptr == word.end();
    if (!is_read || !(std::abs(number) <= std::numeric_limits<float>::max()) || numbers.size() == kMaxEmbeddingNumbers)
      return std::nullopt;
    numbers.push_back(static_cast<float>(number));
  }
  return numbers;
}

class DetailsReader {
 public:
  DetailsReader(const RawEvent& raw, CatalogueColumns* catalogue, ItemDetails& details)
      : raw_(raw), catalogue_(catalogue), details_(details) {}

  Verdict read_title() const {
    const RawValue title = raw_.fields[kTitleField];
    if (!title.given()) return std::nullopt;
    if (title.kind >= RawValue::kList) return misshapen(kTitleField, title.kind);
    if (!is_utf8(title.text)) return not_utf8(kTitleField, title.text);
    constexpr std::size_t kRoomForAnEllipsis = 12;
    const bool fits = title.text.size() <= kMaxTitleBytes;
    details_.title = fits ? std::string(title.text) : excerpt(title.text, kMaxTitleBytes - kRoomForAnEllipsis);
    return fits ? std::nullopt
                : leave_out("the end of the title", fmt::format("the title is over {} bytes long", kMaxTitleBytes));
  }

  Verdict read_availability() const {
    const RawValue available = raw_.fields[kAvailableField];
    if (!available.given()) return std::nullopt;
    if (available.kind >= RawValue::kList) return misshapen(kAvailableField, available.kind);
    details_.available = parse_availability(available.text);
    if (details_.available) return std::nullopt;
    return Rejection{RejectCause::kBadDetails,
                     fmt::format("available is '{}'; expected true, false, a stock count or a word such as `in stock`",
                                 excerpt(available.text))};
  }

  Verdict read_embedding() const {
    const RawValue embedding = raw_.fields[kEmbeddingField];
    if (!embedding.given()) return std::nullopt;
    if (embedding.kind == RawValue::kConflict) return misshapen(kEmbeddingField, embedding.kind);
    details_.embedding = parse_embedding(embedding.text);
    if (details_.embedding) return std::nullopt;
    details_.embedding.emplace();
    return leave_out("the embedding",
                     fmt::format("the embedding is not an array of up to {} numbers", kMaxEmbeddingNumbers));
  }

  Verdict read_tags(std::string_view separator) const {
    const RawValue::Kind kind = raw_.fields[kTagsField].kind;
    if (kind == RawValue::kAbsent) return std::nullopt;
    if (kind > RawValue::kList) return misshapen(kTagsField, kind);
    std::vector<std::string> given, &tags = details_.tags.emplace();
    for (const RawValue& element : raw_.tags) {
      if (element.kind >= RawValue::kList) return misshapen(kTagsField, element.kind);
      given.emplace_back(element.text);
    }
    for (const RawValue& value : raw_.tag_texts)
      std::ranges::copy(texts_of_list(value.text).value_or(split_texts(value.text, separator)),
                        std::back_inserter(given));
    bool all_fit = true;
    for (const std::string& text : given) {
      const std::string_view tag = trimmed(text);
      if (tag.empty() || std::ranges::count(tags, tag) > 0) continue;
      if (!is_utf8(tag)) return not_utf8(kTagsField, tag);
      const bool fits = tag.size() <= kMaxTagBytes && tags.size() < kMaxTags;
      if (fits) tags.emplace_back(tag);
      all_fit = all_fit && fits;
    }
    if (all_fit) return std::nullopt;
    return leave_out("a tag",
                     fmt::format("an item can have {} tags of {} bytes each, at most", kMaxTags, kMaxTagBytes));
  }

 private:
  Rejection misshapen(Field field, RawValue::Kind kind) const {
    return misshapen_field(RejectCause::kBadDetails, field, kind,
                           catalogue_ != nullptr ? Content::kCatalogue : Content::kEvents);
  }
  Verdict leave_out(const std::string& what, const std::string& why) const {
    if (catalogue_ == nullptr) return Rejection{RejectCause::kBadDetails, why};
    catalogue_->note_left_out(what, why);
    return std::nullopt;
  }

  const RawEvent& raw_;
  CatalogueColumns* const catalogue_;
  ItemDetails& details_;
};

}  // namespace

Verdict read_item_details(const RawEvent& raw, std::string_view tag_separator, CatalogueColumns* catalogue,
                          ItemDetails& details) {
  const DetailsReader reader(raw, catalogue, details);
  if (Verdict verdict = reader.read_title()) return verdict;
  if (Verdict verdict = reader.read_availability()) return verdict;
  if (Verdict verdict = reader.read_embedding()) return verdict;
  if (const RawValue attributes = raw.fields[kAttributesField]; attributes.given()) {
    if (Verdict verdict = read_event_attributes(attributes, details)) return verdict;
  }
  return reader.read_tags(tag_separator);
}

}  // namespace freshet
