#include "connectors/formats/list_json.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include "connectors/formats/event_json.h"

namespace freshet {
namespace {

// Writes into room that was reserved beforehand. Lists are most of what a replay produces, and Boost.JSON takes nine
// times as long over one, even on a buffer that is used again.
class JsonCursor {
 public:
  static constexpr std::size_t kNumberRoom = 24;
  static std::size_t room_for(std::string_view text) { return 6 * text.size() + 3; }

  explicit JsonCursor(char* at) : at_(at) {}
  char* end() const { return at_; }

  void raw(std::string_view text) {
    std::memcpy(at_, text.data(), text.size());
    at_ += text.size();
  }

  void string(std::string_view text) {
    char* at = at_;
    *at++ = '"';
    for (const char letter : text) {
      if (static_cast<unsigned char>(letter) < ' ') {
        at = fmt::format_to(at, "\\u{:04x}", static_cast<int>(letter));
        continue;
      }
      if (letter == '"' || letter == '\\') *at++ = '\\';
      *at++ = letter;
    }
    *at++ = '"';
    at_ = at;
  }

  void integer(std::uint64_t number) { at_ = std::to_chars(at_, at_ + kNumberRoom, number).ptr; }

  // Six decimals, or six digits where that would show too little.
  void score(double number) {
    if (!(number >= 1e-3 && number < 1e9)) {
      at_ = std::to_chars(at_, at_ + kNumberRoom, number, std::chars_format::general, 6).ptr;
      return;
    }
    const auto millionths = static_cast<std::uint64_t>(std::rint(number * 1e6));
    integer(millionths / 1'000'000);
    *at_++ = '.';
    const auto decimals = static_cast<std::uint32_t>(millionths % 1'000'000);
    for (const std::uint32_t two : {decimals / 10'000, decimals / 100 % 100, decimals % 100}) {
      *at_++ = static_cast<char>('0' + two / 10);
      *at_++ = static_cast<char>('0' + two % 10);
    }
    while (at_[-1] == '0' && at_[-2] != '.') --at_;
  }

 private:
  char* at_;
};

void encode_entry(const ListEntry& entry, std::string_view fields, JsonCursor& out) {
  out.raw(R"({"id":)");
  out.string(entry.id);
  out.raw(R"(,"score":)");
  out.score(entry.score);
  if (entry.support > 0) {
    out.raw(R"(,"support":)");
    out.integer(entry.support);
  }
  if (entry.reason != Reason::kNone) {
    out.raw(R"(,"because":[)");
    for (std::size_t at = 0; at < entry.because.size() && !entry.because[at].empty(); ++at) {
      if (at > 0) out.raw(",");
      out.string(entry.because[at]);
    }
    out.raw(R"(],"reason":")");
    out.raw(kReasonNames[static_cast<std::size_t>(entry.reason)]);
    out.raw("\"");
  }
  if (!fields.empty()) {
    out.raw(R"(,"fields":)");
    out.raw(fields);
  }
  out.raw("}");
}

template <class Number>
std::string number_or_null(std::optional<Number> number) {
  return number ? fmt::format("{:.7g}", *number) : "null";
}

void encode_list_with(const List& list, std::string_view if_empty, std::string_view fallback, std::string& json) {
  constexpr std::size_t kFixedRoom = 80 + 2 * JsonCursor::kNumberRoom;
  std::size_t room = kFixedRoom + JsonCursor::room_for(list.id) + JsonCursor::room_for(fallback) +
                     2 * JsonCursor::room_for(list.scenario) + 2 * JsonCursor::room_for(list.made_by) + kFixedRoom;
  std::vector<std::string> fields(list.fields.size());
  std::ranges::transform(list.fields, fields.begin(), encode_attributes);
  for (const std::string& each : fields) room += each.size();
  for (const ListEntry& entry : list.entries) {
    room += kFixedRoom + JsonCursor::room_for(entry.id);
    for (std::string_view item : entry.because) room += JsonCursor::room_for(item);
  }
  thread_local std::string buffer;
  if (buffer.size() < room) buffer.resize(room);

  JsonCursor out(buffer.data());
  out.raw(R"({"kind":)");
  list.kind == ListKind::kScenario ? out.string(list.kind_name()) : out.string(name_of(list.kind));
  out.raw(R"(,"id":)");
  out.string(list.id);
  out.raw(R"(,"seq":)");
  out.integer(list.seq);
  if (list.is_tombstone()) out.raw(if_empty);
  for (const ListEntry& entry : list.entries) {
    if (&entry == list.entries.data()) {
      out.raw(R"(,"list":[)");
    } else {
      out.raw(",");
    }
    encode_entry(entry, fields.empty() ? std::string_view() : fields[&entry - list.entries.data()], out);
  }
  if (!list.entries.empty()) out.raw("]");
  if (!list.made_by.empty() && (!list.is_tombstone() || if_empty.ends_with(']'))) {
    out.raw(R"(,"scenario":)");
    out.string(list.made_by);
  }
  if (!fallback.empty()) {
    out.raw(R"(,"fallback":)");
    out.string(fallback);
  }
  out.raw("}");
  json.assign(buffer.data(), out.end());
}

}  // namespace

void encode_list(const List& list, std::string& json) { encode_list_with(list, R"(,"list":null)", "", json); }

std::string encode_answer(const List& list, std::string_view fallback) {
  std::string json;
  encode_list_with(list, R"(,"list":[])", fallback, json);
  return json;
}

std::string encode_answers(std::span<const Answer> answers, bool is_page) {
  if (!is_page) return encode_answer(answers.front().list, answers.front().fallback);
  std::vector<std::string> each(answers.size());
  std::ranges::transform(answers, each.begin(),
                         [](const Answer& answer) { return encode_answer(answer.list, answer.fallback); });
  return fmt::format("[{}]", fmt::join(each, ","));
}

// By hand too, since `predict` writes one for each pair, and each number has its own precision.
std::string encode_prediction(const UserItem& pair, const Prediction& prediction, bool with_votes) {
  std::string json =
      fmt::format(R"({{"user":{},"item":{},"rating":{},"score":{})", json_string(pair.user), json_string(pair.item),
                  number_or_null(prediction.rating), number_or_null(prediction.score));
  if (with_votes) {
    std::vector<std::string> votes;
    votes.reserve(prediction.votes.size());
    for (const Vote& vote : prediction.votes) {
      votes.push_back(fmt::format(R"({{"id":{},"similarity":{:.6g},"support":{},"rating":{}}})", json_string(vote.id),
                                  vote.similarity, vote.support, vote.rating));
    }
    json += fmt::format(R"(,"votes":[{}])", fmt::join(votes, ","));
  }
  return json + "}";
}

std::string encode_attributes(const AttributeValues& attributes) {
  std::vector<std::string> members;
  members.reserve(attributes.size());
  for (const auto& [name, value] : attributes)
    members.push_back(fmt::format("{}:{}", json_string(name), json_of_attribute(value)));
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

std::string encode_item(std::string_view id, const ItemInfo& item) {
  return fmt::format(R"({{"id":{},"title":{},"tags":{},"available":{},"users":{},"attributes":{}}})", json_string(id),
                     json_string(item.title), json_strings(item.tags), item.available, item.users,
                     encode_attributes(item.attributes));
}

std::string json_string(std::string_view text) {
  std::string json(JsonCursor::room_for(text), ' ');
  JsonCursor out(json.data());
  out.string(text);
  json.resize(out.end() - json.data());
  return json;
}

std::string json_strings(std::vector<std::string> texts) {
  for (std::string& text : texts) text = json_string(text);
  return fmt::format("[{}]", fmt::join(texts, ","));
}

}  // namespace freshet
