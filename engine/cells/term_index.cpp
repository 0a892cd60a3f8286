#include "engine/cells/term_index.h"

#include <algorithm>
#include <cmath>

#include "engine/base/random.h"
#include "engine/base/words.h"

namespace freshet {
namespace {

std::uint64_t several_key(FieldId field) { return Random{field}.next() | 1; }

}  // namespace

TermIndex::TermIndex(const DigestKey& key) : key_(key) {
  // Attribute names are in lower case, so "Words" and "Parts" cannot clash with one.
  for (const std::string_view name : {"Words", "Parts", "title", "tags"}) intern_field(name);
}

std::uint64_t TermIndex::key_of(FieldId field, std::string_view text) const {
  return (key_.digest(text).low + Random{field}.next()) << 1;
}

FieldId TermIndex::intern_field(std::string_view name) {
  if (const auto found = field_ids_.find(name); found != field_ids_.end()) return found->second;
  fields_.push_back({std::string(name)});
  return field_ids_[fields_.back().name] = static_cast<FieldId>(fields_.size() - 1);
}

FieldId TermIndex::find_field(std::string_view name) const {
  const auto found = field_ids_.find(name);
  return found == field_ids_.end() || fields_[found->second].values == 0 ? kNoId : found->second;
}

std::vector<std::string> TermIndex::attribute_names() const {
  std::vector<std::string> names = {"id", "title", "tags"};
  for (const auto& [name, field] : field_ids_) {
    if (field > kTags && fields_[field].values > 0) names.push_back(name);
  }
  return names;
}

const PostingList& TermIndex::items_under(std::uint64_t key) const {
  static const PostingList kNone;
  const auto found = term_ids_.find(key);
  return found == term_ids_.end() ? kNone : items_with(found->second);
}

const PostingList& TermIndex::items_with(FieldId field, std::string_view text) const {
  return items_under(key_of(field, text));
}

const PostingList& TermIndex::items_with_several(FieldId field) const { return items_under(several_key(field)); }

TermId TermIndex::intern(FieldId field, std::uint64_t key) {
  const auto [found, is_new] = term_ids_.try_emplace(key);
  if (!is_new) return found->second;
  if (free_.empty()) {
    free_.push_back(static_cast<TermId>(terms_.size()));
    reserve_one_more(terms_);
    terms_.emplace_back();
    counts_.emplace_back();
    is_time_.push_back(false);
  }
  const TermId term = found->second = free_.back();
  free_.pop_back();
  terms_[term].key = key;
  counts_[term] = {field};
  is_time_[term] = false;
  return term;
}

TermId TermIndex::intern_title_word(const std::string& word) {
  const TermId term = intern(kTitleWords, key_of(kTitleWords, word));
  if (const auto [held, is_new] = title_words_.try_emplace(term, word); is_new)
    long_word_bytes_ += heap_bytes(held->second);
  return term;
}

void TermIndex::set_magnitude(ItemId item, FieldId field, double magnitude) {
  MagnitudeColumn& column = fields_[field].magnitudes;
  magnitude_bytes_ -= column.bytes();
  column.set(item, magnitude);
  magnitude_bytes_ += column.bytes();
}

void TermIndex::add_value(ItemId item, FieldId field, const AttributeValue& value, std::vector<TermId>& terms) {
  for (const std::string& text : value.texts) {
    const TermId term = terms.emplace_back(intern(field, key_of(field, canonical_text(text, value.type))));
    if (terms_[term].items.empty()) is_time_[term] = parse_attribute_time(text).has_value();
  }
  if (value.texts.size() > 1) terms.push_back(intern(field, several_key(field)));
  if (value.texts.size() == 1) set_magnitude(item, field, ordering_value(value.texts[0], value.type).value_or(NAN));
}

void TermIndex::post(TermId term, ItemId item, int sign) {
  PostingList& items = terms_[term].items;
  sign < 0 ? items.erase(item) : items.insert(item);
  if (is_time_[term]) fields_[counts_[term].field].times += sign;
  postings_ += sign;
  fields_[counts_[term].field].values += sign;
  // A whole title is not counted for content similarity, since it says no more than its words.
  if (terms_[term].key % 2 == 0 && counts_[term].field != kTitle) counts_[term].items += sign;
  if (!items.empty()) return;
  term_ids_.erase(terms_[term].key);
  if (const auto word = title_words_.find(term); word != title_words_.end()) {
    long_word_bytes_ -= heap_bytes(word->second);
    title_words_.erase(word);
  }
  free_.push_back(term);
}

void TermIndex::update(ItemId item, const Description* description) {
  if (item >= by_item_.size()) {
    if (description == nullptr) return;
    by_item_.resize(item + 1);
  }
  std::vector<TermId> before(by_item_[item].begin(), by_item_[item].end()), after;
  for (const TermId term : before) set_magnitude(item, counts_[term].field, NAN);
  if (description != nullptr) {
    const auto [words, parts] = terms_of_text(description->title);
    for (const std::string& word : words) after.push_back(intern_title_word(word));
    for (const std::string& part : parts) after.push_back(intern(kTitleParts, key_of(kTitleParts, part)));
    if (!description->title.empty()) add_value(item, kTitle, AttributeValue::text(description->title), after);
    add_value(item, kTags, AttributeValue::list(description->tags), after);
    description->attributes.for_each(
        [&](std::string_view name, const AttributeValue& value) { add_value(item, intern_field(name), value, after); });
  }

  // Update only the terms that changed, so that a new price does not touch a posting list of half the catalogue.
  std::vector<TermId> distinct;
  std::ranges::sort(before);
  marks_.reset(terms_.size());
  for (const TermId term : after) {
    if (!marks_.insert(term)) continue;
    distinct.push_back(term);
    if (!std::ranges::binary_search(before, term)) post(term, item, +1);
  }
  for (const TermId term : before) {
    if (!marks_.contains(term)) post(term, item, -1);
  }
  described_ += static_cast<int>(before.empty()) - static_cast<int>(distinct.empty());
  by_item_[item] = {distinct.begin(), distinct.end()};
}

std::size_t TermIndex::resident_bytes() const {
  // A posting is held twice, once in a vector that grows by doubling.
  constexpr std::size_t kPerPosting = 10, kPerField = 256;
  return 17 * term_ids_.bucket_count() + heap_bytes(terms_) + heap_bytes(counts_) + heap_bytes(by_item_) +
         16 * described_ + kPerPosting * postings_ + magnitude_bytes_ + kPerField * fields_.size() +
         41 * title_words_.bucket_count() + long_word_bytes_;
}

}  // namespace freshet
