#include "connectors/formats/json_scanner.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

#include "connectors/formats/input_settings.h"
#include "connectors/formats/json_members.h"
#include "connectors/formats/limits.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

namespace ondemand = simdjson::ondemand;

// A tree of the wanted paths.
struct PathNode {
  std::vector<std::pair<std::uint8_t, std::uint8_t>> slots;  // With their ranks.
  std::map<std::string, PathNode, std::less<>> children;
  // The steps among the children that choose an array's elements by a test.
  std::map<std::string, FilterCondition> tests;
  bool wraps_records = false;

  const PathNode* child(std::string_view step) const {
    const auto found = children.find(step);
    return found == children.end() ? nullptr : &found->second;
  }
};

bool element_passes(std::string_view json, const FilterCondition& test) {
  if (json.find(test.path) == std::string_view::npos) return test.matches("") != test.negated();
  const std::vector<RawMember> members = json_members(json).value_or(std::vector<RawMember>());
  const auto member = std::ranges::find(members, test.path, &RawMember::name);
  return test.matches(member == members.end() ? std::string_view() : member->text) != test.negated();
}

struct RecentKey {
  std::string text = "\"";  // With its closing quote, and no escape.
  const PathNode* node = nullptr;

  // A key in the record ends in a quote too, so this reads no further than that.
  bool matches(const char* raw) const { return std::mismatch(text.begin(), text.end(), raw).first == text.end(); }
};

struct JsonDocument {
  ondemand::parser parser;
  std::string padded;

  simdjson::error_code open(std::string_view json, ondemand::document& document) {
    // With room to spare, so that the parser does not reallocate for each slightly longer record.
    if (padded.size() < json.size() + simdjson::SIMDJSON_PADDING) {
      padded.resize(2 * json.size() + 1024);
      if (const auto error = parser.allocate(padded.size())) return error;
    }
    std::memcpy(padded.data(), json.data(), json.size());
    return parser.iterate(padded.data(), json.size(), padded.size()).get(document);
  }
};

Rejection json_rejection(simdjson::error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR: return {RejectCause::kEncoding, "the text is not valid UTF-8"};
    case simdjson::DEPTH_ERROR:
      return {RejectCause::kTooLarge, fmt::format("the JSON is nested over {} levels deep", kMaxNesting)};
    case simdjson::CAPACITY:
      return {RejectCause::kTooLarge, fmt::format("the arrays have over {} elements", 4 * kMaxEventsPerRecord)};
    case simdjson::EMPTY: return {RejectCause::kEmpty, "the record is empty"};
    case simdjson::INCORRECT_TYPE: return {RejectCause::kMalformed, "expected a JSON object"};
    case simdjson::TRAILING_CONTENT: return {RejectCause::kMalformed, "text follows the end of the JSON object"};
    case simdjson::UNCLOSED_STRING:
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return {RejectCause::kMalformed, "invalid JSON: a string, an object or an array does not end"};
    case simdjson::UNESCAPED_CHARS:
    case simdjson::STRING_ERROR:
      return {RejectCause::kMalformed, "invalid JSON: a string holds a control character or a wrong escape"};
    default:
      return {RejectCause::kMalformed, "invalid JSON: a comma, colon, quote or bracket is missing or out of place"};
  }
}

}  // namespace

class JsonScanner::Walker {
 public:
  Walker(const std::vector<WantedPath>& paths, Content content, std::array<bool, kFieldCount> by_common_name)
      : content_(content), by_common_name_(by_common_name) {
    for (const WantedPath& wanted : paths) {
      if (wanted.slot == JsonHit::kWrapper) {
        root_.children[wanted.path].wraps_records = true;
        continue;
      }
      const std::vector<std::string> steps = split_path(wanted.path);
      if (steps[0] == "$key") {
        node_at(key_root_, {steps.begin() + 1, steps.end()}).slots.emplace_back(wanted.slot, wanted.rank);
        continue;
      }
      node_at(root_, steps).slots.emplace_back(wanted.slot, wanted.rank);
      node_at(envelope_root_, steps).slots.emplace_back(wanted.slot, wanted.rank + JsonHit::kEnvelopeRank);
      // Flattened exports keep the dots in the key.
      if (steps.size() > 1) root_.children[wanted.path].slots.emplace_back(wanted.slot, wanted.rank);
    }
  }

  bool wants_key() const { return !key_root_.slots.empty() || !key_root_.children.empty(); }

  simdjson::error_code scan(std::string_view json, std::string_view key_json, std::string_view envelope) {
    hits.clear();
    if (!kept_texts_.empty()) kept_texts_.clear();
    roots.clear();
    scope_ends.assign(1, UINT32_MAX);
    outer_scopes.resize(1);
    scope_ = 0;
    is_wrapped_ = false;
    if (!key_json.empty()) SIMDJSON_TRY(walk_text(key_json, &key_root_, 0));
    if (!envelope.empty()) SIMDJSON_TRY(walk_text(envelope, &envelope_root_, 0));
    ondemand::document document;
    SIMDJSON_TRY(value_document_.open(json, document));
    ondemand::json_type type{};
    SIMDJSON_TRY(document.type().get(type));
    if (type == ondemand::json_type::array) {
      ondemand::array array;
      SIMDJSON_TRY(document.get_array().get(array));
      SIMDJSON_TRY(walk_records(array, 2));
    } else {
      ondemand::object object;
      SIMDJSON_TRY(document.get_object().get(object));
      SIMDJSON_TRY(walk_object(object, &root_, 1));
      if (!is_wrapped_) roots.push_back(0);
    }
    return document.current_location().error() == simdjson::SUCCESS ? simdjson::TRAILING_CONTENT : simdjson::SUCCESS;
  }

  std::vector<JsonHit> hits;
  std::vector<std::uint32_t> roots;
  // Scopes are numbered as they open, so those inside one follow it, up to this.
  std::vector<std::uint32_t> scope_ends;
  std::vector<std::uint32_t> outer_scopes;
  std::vector<JsonHit> related_hits;

 private:
  static PathNode& node_at(PathNode& root, const std::vector<std::string>& steps) {
    PathNode* node = &root;
    for (const std::string& step : steps) {
      if (const std::optional<FilterCondition> test = test_of_step(step)) node->tests[step] = *test;
      node = &node->children[step];
    }
    return *node;
  }

  const PathNode* top_level_node(std::string_view key) {
    const PathNode* node = root_.child(key);
    const std::optional<NameMeaning> meaning = common_meaning(key, content_);
    const bool taken = node != nullptr && !node->slots.empty() && node->slots[0].first < kFieldCount;
    if (!meaning || !by_common_name_[meaning->field] || taken) return node;
    // A key that a path mentions gets a node of its own; the others share one for each meaning.
    PathNode& named =
        node != nullptr ? root_.children.find(key)->second : common_nodes_[{meaning->field, meaning->rank}];
    if (named.slots.empty() || named.slots[0].first >= kFieldCount)
      named.slots.emplace(named.slots.begin(), meaning->field, meaning->rank);
    return &named;
  }

  // JSON from elsewhere than the record's own text. Its parser is needed again, so what it gives is copied.
  simdjson::error_code walk_text(std::string_view json, const PathNode* node, std::size_t depth) {
    const std::size_t first_hit = hits.size();
    ondemand::document document;
    SIMDJSON_TRY(inner_documents_[depth].open(fmt::format("[{}]", json), document));
    ondemand::array array;
    SIMDJSON_TRY(document.get_array().get(array));
    for (auto element : array) {
      ondemand::value value;
      SIMDJSON_TRY(element.get(value));
      SIMDJSON_TRY(walk(value, node, depth));
    }
    for (std::size_t at = first_hit; at < hits.size(); ++at)
      hits[at].value.text = kept_texts_.emplace_back(hits[at].value.text);
    return simdjson::SUCCESS;
  }

  // A string that only looks like JSON is plain text.
  simdjson::error_code walk_string(std::string_view text, const PathNode* node, std::size_t depth) {
    const std::string_view json = node->children.empty() ? "" : trimmed(text);
    if ((json.starts_with('{') || json.starts_with('[')) && depth < kMaxNesting) {
      const std::size_t hit_count = hits.size(), scope_count = scope_ends.size();
      const std::uint32_t scope = scope_;
      const simdjson::error_code error = walk_text(json, node, depth + 1);
      if (error == simdjson::SUCCESS || error == simdjson::CAPACITY) return error;
      hits.resize(hit_count);
      scope_ends.resize(scope_count);
      outer_scopes.resize(scope_count);
      scope_ = scope;
    }
    note(node, {RawValue::kText, text});
    return simdjson::SUCCESS;
  }

  simdjson::error_code enter_scope() {
    if (scope_ends.size() > 4 * kMaxEventsPerRecord) return simdjson::CAPACITY;
    outer_scopes.push_back(scope_);
    scope_ = scope_ends.size();
    scope_ends.push_back(0);
    return simdjson::SUCCESS;
  }

  void leave_scope(std::uint32_t outer) {
    scope_ends[scope_] = scope_ends.size();
    scope_ = outer;
  }

  void note(const PathNode* node, const RawValue& value) {
    if (node == nullptr) return;
    for (const auto& [slot, rank] : node->slots) {
      // An empty title or list of tags clears the old one; any other empty field is a missing one.
      if (value.kind == RawValue::kText && value.text.empty() && slot != kTitleField && slot != kTagsField) continue;
      // Filled in place: a copy through the stack stalls on its narrow fields.
      JsonHit& hit = hits.emplace_back();
      hit.slot = slot;
      hit.rank = rank;
      hit.scope = scope_;
      hit.value.kind = value.kind;
      hit.value.text = value.text;
    }
  }

  simdjson::error_code walk_record(ondemand::object& object, std::size_t depth) {
    SIMDJSON_TRY(enter_scope());
    roots.push_back(scope_);
    SIMDJSON_TRY(walk_object(object, &root_, depth));
    leave_scope(0);
    return simdjson::SUCCESS;
  }

  simdjson::error_code walk_records(ondemand::array& array, std::size_t depth) {
    for (auto element : array) {
      ondemand::object object;
      SIMDJSON_TRY(element.get_object().get(object));
      SIMDJSON_TRY(walk_record(object, depth));
    }
    return simdjson::SUCCESS;
  }

  simdjson::error_code walk_wrapper(ondemand::value& value, const PathNode* node) {
    const std::string_view token = value.raw_json_token();
    if (!token.starts_with('[') && !token.starts_with('{')) return walk(value, node, 1);
    is_wrapped_ = true;
    ondemand::object object;
    ondemand::array array;
    SIMDJSON_TRY(token[0] == '{' ? value.get_object().get(object) : value.get_array().get(array));
    return token[0] == '{' ? walk_record(object, 2) : walk_records(array, 3);
  }

  // The element is read once for each step that leads to it, so from a copy.
  simdjson::error_code walk_tested_element(ondemand::value& value, const PathNode* node, std::size_t index,
                                           std::size_t depth) {
    std::string_view json;
    SIMDJSON_TRY(simdjson::to_json_string(value).get(json));
    for (const auto& [step, test] : node->tests) {
      if (element_passes(json, test)) SIMDJSON_TRY(walk_text(json, node->child(step), depth));
    }
    if (const PathNode* child = node->child(fmt::format("[{}]", index))) SIMDJSON_TRY(walk_text(json, child, depth));
    if (const PathNode* every = node->child("[*]")) {
      const std::uint32_t outer = scope_;
      SIMDJSON_TRY(enter_scope());
      SIMDJSON_TRY(walk_text(json, every, depth));
      leave_scope(outer);
    }
    return simdjson::SUCCESS;
  }

  simdjson::error_code walk_object(ondemand::object& object, const PathNode* node, std::size_t depth) {
    std::size_t place = 0;
    for (auto entry : object) {
      ondemand::field field;
      SIMDJSON_TRY(std::move(entry).get(field));
      const PathNode* child = nullptr;
      // Records mostly repeat their keys in one order, so the key that last stood in this place is tried first.
      RecentKey& recent = recent_keys_[place++ % recent_keys_.size()];
      if (node == &root_ && recent.matches(field.key().raw())) {
        child = recent.node;
      } else if (node != nullptr) {
        std::string_view key;
        SIMDJSON_TRY(field.unescaped_key().get(key));
        child = node == &root_ ? top_level_node(key) : node->child(key);
        if (node == &root_ && key.find_first_of("\"\\") == std::string_view::npos)
          recent = {std::string(key) + '"', child};
      }
      const bool may_wrap = depth == 1 && child != nullptr && child->wraps_records;
      SIMDJSON_TRY(may_wrap ? walk_wrapper(field.value(), child) : walk(field.value(), child, depth));
    }
    return simdjson::SUCCESS;
  }

  simdjson::error_code walk_array(ondemand::array& array, const PathNode* node, std::size_t depth) {
    PathNode tags;
    for (std::size_t at = 0; node != nullptr && at < node->slots.size(); ++at) {
      if (node->slots[at].first == kTagsField) tags.slots.emplace_back(JsonHit::kTagElement, node->slots[at].second);
    }
    const PathNode* every = node != nullptr ? node->child("[*]") : nullptr;
    const bool indexed = node != nullptr && node->children.size() > (every != nullptr ? 1 : 0);
    const std::uint32_t outer = scope_;
    std::size_t index = 0;
    for (auto element : array) {
      ondemand::value value;
      SIMDJSON_TRY(element.get(value));
      if (node != nullptr && !node->tests.empty()) {
        SIMDJSON_TRY(walk_tested_element(value, node, index++, depth));
      } else if (every != nullptr) {
        SIMDJSON_TRY(enter_scope());
        SIMDJSON_TRY(walk(value, every, depth));
        leave_scope(outer);
      } else {
        const PathNode* child = indexed ? node->child(fmt::format("[{}]", index++)) : nullptr;
        SIMDJSON_TRY(walk(value, child != nullptr || tags.slots.empty() ? child : &tags, depth));
      }
    }
    return simdjson::SUCCESS;
  }

  // Unwanted containers are walked too, to check their syntax and depth; unwanted scalars are not looked into.
  simdjson::error_code walk(ondemand::value& value, const PathNode* node, std::size_t depth) {
    std::string_view token = value.raw_json_token();
    const char first = token.empty() ? ',' : token[0];
    if (first == '{' || first == '[') {
      if (depth == kMaxNesting) return simdjson::DEPTH_ERROR;
      const std::size_t first_hit = hits.size();
      note(node, {first == '{' ? RawValue::kObject : RawValue::kList});
      const std::size_t end_hit = hits.size();
      ondemand::object object;
      ondemand::array array;
      SIMDJSON_TRY(first == '{' ? value.get_object().get(object) : value.get_array().get(array));
      SIMDJSON_TRY(first == '{' ? walk_object(object, node, depth + 1) : walk_array(array, node, depth + 1));
      for (std::size_t at = first_hit; at < end_hit; ++at) {
        const char* end = nullptr;
        if (value.current_location().get(end) != simdjson::SUCCESS) return simdjson::INCOMPLETE_ARRAY_OR_OBJECT;
        hits[at].value.text = {token.data(), end};
      }
      return simdjson::SUCCESS;
    }
    if (first == ',' || first == ':' || first == '}' || first == ']') return simdjson::TAPE_ERROR;
    while (token.size() > 1 && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
    if (first == '"') {
      const bool escaped = node != nullptr && std::ranges::find(token, '\\') != token.end();
      // Even an unwanted string is taken: left unread, it would be skipped as a key if a colon followed it.
      SIMDJSON_TRY(escaped ? value.get_string().get(token) : value.get_raw_json_string().error());
      if (node == nullptr) return simdjson::SUCCESS;
      return walk_string(escaped ? token : token.substr(1, token.size() - 2), node, depth);
    }
    if (token != "null")
      note(node, {token == "true" || token == "false" ? RawValue::kBoolean : RawValue::kNumber, token});
    return simdjson::SUCCESS;
  }

  Content content_;
  std::array<bool, kFieldCount> by_common_name_;
  PathNode root_, key_root_, envelope_root_;
  std::map<std::pair<Field, std::uint8_t>, PathNode> common_nodes_;
  std::array<RecentKey, 32> recent_keys_{};
  JsonDocument value_document_;
  std::map<std::size_t, JsonDocument> inner_documents_;  // By depth.
  std::deque<std::string> kept_texts_;
  std::uint32_t scope_ = 0;
  bool is_wrapped_ = false;
};

JsonScanner::JsonScanner(const std::vector<WantedPath>& paths, Content content,
                         std::array<bool, kFieldCount> by_common_name)
    : walker_(std::make_unique<Walker>(paths, content, by_common_name)) {}
JsonScanner::~JsonScanner() = default;

bool JsonScanner::wants_key() const { return walker_->wants_key(); }
const std::vector<JsonHit>& JsonScanner::hits() const { return walker_->hits; }
const std::vector<std::uint32_t>& JsonScanner::roots() const { return walker_->roots; }

std::uint32_t JsonScanner::scope_around(std::uint32_t scope) const { return walker_->outer_scopes[scope]; }

bool JsonScanner::encloses(std::uint32_t outer_scope, std::uint32_t inner_scope) const {
  return outer_scope <= inner_scope && inner_scope < walker_->scope_ends[outer_scope];
}

Verdict JsonScanner::scan(std::string_view json, std::string_view key_json, std::string_view envelope) {
  if (const simdjson::error_code error = walker_->scan(json, key_json, envelope)) return json_rejection(error);
  if (walker_->scope_ends.size() == 1) return std::nullopt;
  std::ranges::stable_sort(walker_->hits, {}, &JsonHit::scope);
  // Each event looks through the hits around it, and repeated keys can make those many.
  std::uint64_t looks = 0;
  for (const JsonHit& hit : hits())
    looks += std::min<std::size_t>(walker_->scope_ends[hit.scope], walker_->scope_ends.size()) - hit.scope;
  if (looks <= 400 * kMaxEventsPerRecord) return std::nullopt;
  return Rejection{RejectCause::kTooLarge, "the record has too many values beside so long an array"};
}

const std::vector<JsonHit>& JsonScanner::hits_around(std::uint32_t scope) {
  if (scope == 0) return hits();
  std::vector<JsonHit>& related = walker_->related_hits;
  const auto first_of = [this](std::uint32_t each) {
    return std::ranges::lower_bound(hits(), each, {}, &JsonHit::scope);
  };
  related.assign(first_of(scope), first_of(walker_->scope_ends[scope]));
  while (scope != 0) {
    scope = walker_->outer_scopes[scope];
    related.insert(related.end(), first_of(scope), first_of(scope + 1));
  }
  return related;
}

}  // namespace freshet
