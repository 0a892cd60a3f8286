#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "engine/base/id_marks.h"
#include "engine/base/posting_list.h"
#include "engine/base/prefetch.h"
#include "engine/cells/item.h"
#include "engine/cells/magnitude_column.h"
#include "engine/cells/name_digest.h"

namespace freshet {

// A term is one value of an attribute, a tag, or a word of a title or part of one. The ids of terms and fields change
// each time that a state is opened, so no result may depend on them.
using TermId = std::uint32_t;
using FieldId = std::uint32_t;

// An inverted index of the descriptions of the items that have an id. It serves filters, content similarity and search,
// and is not stored. Any thread may call the const methods while the owner thread is not writing.
class TermIndex {
 public:
  static constexpr FieldId kTitleWords = 0, kTitleParts = 1, kTitle = 2, kTags = 3;
  struct Field {
    std::string name;
    std::size_t values = 0, times = 0;  // How many values the items have in all, and how many of those are times.
    MagnitudeColumn magnitudes;         // The numeric values, of the items that have exactly one value.
  };
  struct TermCount {
    FieldId field = 0;
    std::uint32_t items = 0;
  };

  explicit TermIndex(const DigestKey& key);
  void update(ItemId item, const Description* description);

  // Returns kNoId if no item has the attribute.
  FieldId find_field(std::string_view name) const;
  std::span<const Field> fields() const { return fields_; }
  // The names of the attributes that some item has, together with `id`, `title` and `tags`.
  std::vector<std::string> attribute_names() const;
  // `text` must come from `canonical_text`, or be a word of a title.
  const PostingList& items_with(FieldId field, std::string_view text) const;
  const PostingList& items_with(TermId term) const { return terms_[term].items; }
  const PostingList& items_with_several(FieldId field) const;
  // Calls visit(word, term) for each word that some title has, in no particular order.
  template <class Visit>
  void for_each_title_word(const Visit& visit) const {
    for (const auto& [term, word] : title_words_) visit(word, term);
  }
  // The order of the terms depends only on the item's description.
  std::span<const TermId> terms_of(ItemId item) const {
    return item < by_item_.size() ? std::span(by_item_[item].data(), by_item_[item].size()) : std::span<const TermId>();
  }
  void prefetch_term(TermId term) const { prefetch_line(&terms_[term].items); }
  // Call it for a batch of items whose terms will be read soon.
  void prefetch_terms(std::span<const ItemId> items) const {
    for (const ItemId item : items) prefetch_line(by_item_.data() + std::min<std::size_t>(item, by_item_.size()));
    for (const ItemId item : items) prefetch_line(terms_of(item).data());
  }
  // `term` must come from `terms_of`. `items` is 0 for a term that content similarity should ignore.
  TermCount count_of(TermId term) const { return counts_[term]; }
  std::size_t term_count() const { return terms_.size(); }  // All term ids are below this count.
  std::size_t described_items() const { return described_; }
  std::size_t resident_bytes() const;

 private:
  struct Term {
    std::uint64_t key = 0;  // The key is odd only for the term that marks the items with several values in a field.
    PostingList items;
  };

  std::uint64_t key_of(FieldId field, std::string_view text) const;
  const PostingList& items_under(std::uint64_t key) const;
  FieldId intern_field(std::string_view name);
  TermId intern(FieldId field, std::uint64_t key);
  TermId intern_title_word(const std::string& word);
  void add_value(ItemId item, FieldId field, const AttributeValue& value, std::vector<TermId>& terms);
  void set_magnitude(ItemId item, FieldId field, double magnitude);
  void post(TermId term, ItemId item, int sign);

  const DigestKey& key_;
  std::vector<Field> fields_;
  std::map<std::string, FieldId, std::less<>> field_ids_;
  boost::unordered_flat_map<std::uint64_t, TermId> term_ids_;
  boost::unordered_flat_map<TermId, std::string> title_words_;  // A key is a hash, and cannot be searched by prefix.
  std::vector<Term> terms_;
  std::vector<TermCount> counts_;
  std::vector<bool> is_time_;
  std::vector<TermId> free_;
  IdMarks marks_;
  std::vector<boost::container::small_vector<TermId, 2>> by_item_;
  std::size_t described_ = 0, postings_ = 0, magnitude_bytes_ = 0, long_word_bytes_ = 0;
};

}  // namespace freshet
