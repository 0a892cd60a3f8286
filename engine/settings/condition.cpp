#include "engine/settings/condition.h"

#include <fmt/format.h>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <span>
#include <tao/pegtl.hpp>

#include "engine/base/errors.h"
#include "engine/base/setting_table.h"
#include "engine/base/text.h"

namespace freshet {
namespace {
namespace where {

namespace peg = tao::pegtl;

// The parser never backtracks over a rule that has an action, so the actions can build the tree as they go.
struct Space : peg::star<peg::space> {};
template <class Rule>
struct Token : peg::seq<Rule, Space> {};
struct Letter : peg::sor<peg::identifier_other, peg::utf8::range<0xa1, 0x10ffff>> {};
template <char... Letters>
struct Word : peg::seq<peg::istring<Letters...>, peg::not_at<Letter>, Space> {};
using And = Word<'a', 'n', 'd'>;
using Or = Word<'o', 'r'>;
using Not = Word<'n', 'o', 't'>;
using In = Word<'i', 'n'>;
template <char Quote>
struct QuoteEnd : peg::one<Quote> {
  static constexpr const char* error_message = "a closing quote";
};
template <char Quote>
struct Quoted
    : peg::seq<peg::one<Quote>, peg::star<peg::sor<peg::two<Quote>, peg::not_one<Quote>>>, peg::must<QuoteEnd<Quote>>> {
};
struct Digits : peg::plus<peg::digit> {};
struct Number : peg::seq<peg::opt<peg::one<'-'>>,
                         peg::sor<peg::seq<Digits, peg::opt<peg::one<'.'>, Digits>>, peg::seq<peg::one<'.'>, Digits>>,
                         peg::not_at<Letter>> {};
struct Span : peg::seq<Digits, peg::opt<peg::one<'.'>, Digits>,
                       peg::sor<peg::string<'m', 's'>, peg::one<'s', 'm', 'h', 'd', 'w'>>, peg::not_at<Letter>> {};
// Matches an unquoted date in order to reject it. Otherwise 2024-01-31 would be read as a subtraction.
struct BareDate : peg::sor<peg::seq<peg::rep<4, peg::digit>, peg::one<'-', '/'>, Digits, peg::one<'-', '/'>, Digits>,
                           peg::seq<peg::rep<4, peg::digit>, peg::string<'-', '0'>, peg::digit>,
                           peg::seq<Digits, peg::one<'-', '/'>, Digits, peg::one<'-', '/'>, peg::rep<4, peg::digit>>> {
};
struct Now : peg::seq<Word<'n', 'o', 'w'>, peg::opt<peg::one<'('>, Space, peg::one<')'>>> {};
struct Text : Quoted<'\''> {};
struct Truth : peg::sor<Word<'t', 'r', 'u', 'e'>, Word<'f', 'a', 'l', 's', 'e'>> {};
struct Name : peg::sor<Quoted<'"'>, peg::plus<Letter>> {
  static constexpr const char* error_message = "a name";
};
struct Parameter : peg::seq<peg::one<'$'>, peg::must<Name>> {};
struct Seed : peg::seq<peg::istring<'s', 'e', 'e', 'd', '.'>, peg::must<Name>> {};
struct Items : peg::seq<peg::istring<'i', 't', 'e', 'm', 's', '.'>, peg::must<Name>> {};
struct OfUser : peg::seq<peg::istring<'u', 's', 'e', 'r', '.'>, peg::must<Name>> {};
struct OfContext : peg::seq<peg::istring<'c', 'o', 'n', 't', 'e', 'x', 't', '.'>, peg::must<Name>> {};
struct Attribute : peg::seq<peg::not_at<peg::sor<And, Or, Not, In>>, Name> {};
struct Open : Token<peg::one<'('>> {};
struct Close : Token<peg::one<')'>> {
  static constexpr const char* error_message = "a closing parenthesis";
};
struct Value;
struct Bracket : peg::seq<Open, peg::must<Value>, peg::must<Close>> {};
struct Atom : peg::sor<Bracket, Token<peg::sor<BareDate, Span, Number, Text, Truth, Now, Parameter, Seed, Items, OfUser,
                                               OfContext, Attribute>>> {
  static constexpr const char* error_message = "an attribute, a number, 'text' or a $parameter";
};
struct Times : peg::seq<Token<peg::one<'*', '/'>>, peg::must<Atom>> {};
struct Product : peg::seq<Atom, peg::star<Times>> {
  static constexpr const char* error_message = Atom::error_message;
};
struct Plus : peg::seq<Token<peg::one<'+', '-'>>, peg::must<Product>> {};
struct Value : peg::seq<Product, peg::star<Plus>> {
  static constexpr const char* error_message = Atom::error_message;
};
struct Values : peg::seq<Token<peg::one<'('>>, peg::list<peg::must<Value>, Token<peg::one<','>>>, peg::must<Close>> {};
struct Sign : peg::sor<peg::string<'<', '='>, peg::string<'>', '='>, peg::string<'!', '='>, peg::string<'<', '>'>,
                       peg::one<'=', '<', '>'>> {};
struct Within : peg::seq<peg::opt<Not>, In> {};
// Users try these SQL operators, so match them to give a helpful error.
struct OtherOperator
    : peg::seq<peg::opt<Not>,
               peg::sor<Word<'l', 'i', 'k', 'e'>, Word<'b', 'e', 't', 'w', 'e', 'e', 'n'>, Word<'i', 's'>>> {};
struct NoOtherOperator : peg::not_at<OtherOperator> {
  static constexpr const char* error_message = "=, !=, <, <=, >, >= or IN (there is no LIKE, BETWEEN or IS)";
};
struct Comparison : peg::seq<Value, peg::must<NoOtherOperator>,
                             peg::opt<peg::sor<peg::seq<Token<Sign>, peg::must<Value>>,
                                               peg::seq<Within, peg::sor<Values, peg::must<Value>>>>>> {};
struct Factor;
struct Either;
struct Negating : Not {};
struct Negation : peg::seq<Negating, peg::must<Factor>> {};
// Matches from a parenthesis to the one that closes it. It loops instead of recursing, because the nesting depth has
// not been checked yet.
struct Enclosed {
  using rule_t = Enclosed;
  using subs_t = peg::empty_list;

  template <class Input>
  static bool match(Input& in) {
    const std::string_view rest(in.current(), in.size());
    char quote = 0;
    for (std::size_t at = 0, depth = 0; at < rest.size() && rest[0] == '('; ++at) {
      if (quote != 0) {
        if (rest[at] == quote) quote = 0;
      } else if (rest[at] == '\'' || rest[at] == '"') {
        quote = rest[at];
      } else if (rest[at] == '(') {
        ++depth;
      } else if (rest[at] == ')' && --depth == 0) {
        in.bump(at + 1);
        return true;
      }
    }
    return false;
  }
};
// Tells parentheses around a value, as in `(price - cost) / price > 0.3`, from those around a condition.
struct BracketedValue : peg::seq<Enclosed, Space, peg::sor<peg::one<'+', '-', '*', '/'>, Sign, Within>> {};
struct Group : peg::seq<peg::not_at<BracketedValue>, Open, Either, peg::must<Close>> {};
struct Factor : peg::sor<Negation, Group, Comparison> {
  static constexpr const char* error_message = "a comparison";
};
struct AndFactor : peg::seq<And, peg::must<Factor>> {};
struct All : peg::seq<peg::must<Factor>, peg::star<AndFactor>> {};
struct OrAll : peg::seq<Or, All> {};
struct Either : peg::seq<All, peg::star<OrAll>> {};
struct End : peg::eof {
  static constexpr const char* error_message = "AND, OR or the end";
};
struct Grammar : peg::seq<Space, Either, peg::must<End>> {};

bool is_same_operand(const Operand& left, const Operand& right) {
  return left.kind == right.kind && left.name == right.name && left.value == right.value &&
         std::ranges::equal(left.parts, right.parts, is_same_operand);
}

struct Tree {
  std::string_view text;
  std::vector<Condition> conditions;
  std::vector<Operand> operands;
  std::string sign;
  std::size_t depth = 0, comparisons = 0, operations = 0;

  std::size_t column_of(const char* place) const {
    return 1 + std::count_if(text.data(), place, [](char byte) { return (byte & 0xc0) != 0x80; });
  }
  void add(std::string_view at, Operand::Kind kind, std::string name, AttributeValue value = {}) {
    operands.push_back({kind, std::move(name), std::move(value), column_of(at.data())});
  }
  void negate() {
    Condition negation{Condition::Op::kNot};
    negation.parts.push_back(std::move(conditions.back()));
    conditions.back() = std::move(negation);
  }
  void join(Condition::Op op) {
    Condition both{op};
    both.parts.assign(std::make_move_iterator(conditions.end() - 2), std::make_move_iterator(conditions.end()));
    conditions.pop_back();
    conditions.back() = std::move(both);
  }
  // Combines the last two operands. `at` starts with the operator.
  void calculate(std::string_view at) {
    using enum Operand::Kind;
    if (++operations > Condition::kMostOperations)
      throw RequestError(fmt::format("a condition can have {} of + - * / at most", Condition::kMostOperations));
    Operand result{at[0] == '+' ? kSum : at[0] == '-' ? kDifference : at[0] == '*' ? kProduct : kQuotient};
    result.parts.assign(std::make_move_iterator(operands.end() - 2), std::make_move_iterator(operands.end()));
    result.column = result.parts[0].column;
    const auto count = [&result](Operand::Kind kind) {
      return std::ranges::count_if(result.parts, [kind](const Operand& part) { return part.has(kind); });
    };
    if (count(kItemsAttribute) > (count(kAttribute) > 0 ? 0 : 1))
      throw RequestError(fmt::format(
          "at column {}, items.NAME is a list, so it can be calculated only with single values, as in items.price * 2",
          column_of(at.data())));
    operands.pop_back();
    operands.back() = std::move(result);
  }
  // Enforces kMostComparisons. The literals of an `IN (…)` count as one, since each costs only a look-up. Every other
  // distinct operand may cost as much as a whole comparison, and counts as one.
  void count_comparisons() {
    std::vector<Operand> literals, others;
    for (Operand& operand : std::span(operands).subspan(1)) {
      const bool is_literal = operand.kind == Operand::Kind::kLiteral;
      if (is_literal ||
          std::ranges::none_of(others, [&](const Operand& other) { return is_same_operand(operand, other); }))
        (is_literal ? literals : others).push_back(std::move(operand));
    }
    comparisons += std::max<std::size_t>(1, others.size());
    if (comparisons > Condition::kMostComparisons)
      throw RequestError(
          fmt::format("a condition can have {} comparisons at most; IN (…) with numbers and 'texts' is one",
                      Condition::kMostComparisons));
    operands.resize(1);
    for (std::vector<Operand>* kept : {&literals, &others}) std::ranges::move(*kept, std::back_inserter(operands));
  }
  void compare() {
    using enum Condition::Op;
    if (operands.size() == 1 && (!operands[0].parts.empty() || operands[0].kind == Operand::Kind::kNow))
      throw RequestError(fmt::format("expected a comparison with the value at column {}", operands[0].column));
    count_comparisons();
    if (operands.size() == 1) operands.push_back({.value = AttributeValue::boolean(true)});
    Condition& made = conditions.emplace_back();
    made.op = sign == "<" || sign == ">" ? kLess : sign == "<=" || sign == ">=" ? kLessOrEqual : kEqual;
    made.left.push_back(operands.front());
    made.right.assign(operands.begin() + 1, operands.end());
    if (sign.starts_with('>')) std::swap(made.left, made.right);
    if (sign == "!=" || sign == "<>" || sign.starts_with('n')) negate();
    operands.clear();
    sign.clear();
  }
};

std::string unquoted(std::string_view text) {
  if (text.front() != '\'' && text.front() != '"') return std::string(text);
  std::string plain;
  for (std::size_t at = 1; at + 1 < text.size(); at += text[at] == text.front() ? 2 : 1) plain += text[at];
  return plain;
}

AttributeValue seconds_in(std::string_view span, const Tree& tree) {
  constexpr Time kLongestSpan = 36'500 * kDay;
  try {
    return AttributeValue::number(static_cast<double>(SettingTable::parse_span(std::string(span), 0, kLongestSpan)) /
                                  static_cast<double>(kSecond));
  } catch (const UsageError& error) {
    throw RequestError(fmt::format("at column {}, {}", tree.column_of(span.data()), error.what()));
  }
}

template <class Rule>
void build(std::string_view text, Tree& tree) {
  using enum Operand::Kind;
  if (std::is_same_v<Rule, Number>) {
    double number = INFINITY;
    std::from_chars(text.begin(), text.end(), number);
    // Keep an integer's text as written, so that a code such as 01067 matches the attribute "01067".
    tree.add(text, kLiteral, "",
             text.find('.') == std::string_view::npos || !std::isfinite(number) ? AttributeValue::spelled(text)
                                                                                : AttributeValue::number(number));
  }
  if (std::is_same_v<Rule, Span>) tree.add(text, kLiteral, "", seconds_in(text, tree));
  if (std::is_same_v<Rule, BareDate>)
    throw RequestError(
        fmt::format("at column {}, write the date in single quotes: '{}'", tree.column_of(text.data()), text));
  if (std::is_same_v<Rule, Now>) tree.add(text, kNow, "");
  if (std::is_same_v<Rule, Text>) tree.add(text, kLiteral, "", AttributeValue::text(unquoted(text)));
  if (std::is_same_v<Rule, Truth>) tree.add(text, kLiteral, "", AttributeValue::spelled(trimmed(text.substr(0, 5))));
  if (std::is_same_v<Rule, Parameter>) tree.add(text, kParameter, unquoted(text.substr(1)));
  if (std::is_same_v<Rule, Seed>) tree.add(text, kSeedAttribute, lowercase(unquoted(text.substr(5))));
  if (std::is_same_v<Rule, Items>) tree.add(text, kItemsAttribute, lowercase(unquoted(text.substr(6))));
  if (std::is_same_v<Rule, OfUser>) tree.add(text, kUserAttribute, lowercase(unquoted(text.substr(5))));
  if (std::is_same_v<Rule, OfContext>) tree.add(text, kContextValue, lowercase(unquoted(text.substr(8))));
  if (std::is_same_v<Rule, Times> || std::is_same_v<Rule, Plus>) tree.calculate(text);
  if (std::is_same_v<Rule, Attribute>) tree.add(text, kAttribute, lowercase(unquoted(text)));
  if (std::is_same_v<Rule, Sign> || std::is_same_v<Rule, Within>) tree.sign = lowercase(text);
  if (std::is_same_v<Rule, Comparison>) tree.compare();
  if (std::is_same_v<Rule, Negation>) tree.negate();
  if (std::is_same_v<Rule, AndFactor>) tree.join(Condition::Op::kAnd);
  if (std::is_same_v<Rule, OrAll>) tree.join(Condition::Op::kOr);
  if (std::is_same_v<Rule, Negation> || std::is_same_v<Rule, Group> || std::is_same_v<Rule, Bracket>) --tree.depth;
  if ((std::is_same_v<Rule, Negating> || std::is_same_v<Rule, Open>)&&++tree.depth > Condition::kMostDepth)
    throw RequestError(fmt::format("a condition can be nested {} deep at most", Condition::kMostDepth));
}

template <class Rule>
struct Build {
  template <class Input>
  static void apply(const Input& in, Tree& tree) {
    build<Rule>(in.string_view(), tree);
  }
};

template <class Rule>
struct Report : peg::normal<Rule> {
  template <class Input>
  [[noreturn]] static void raise(const Input& in, Tree& tree) {
    throw RequestError(fmt::format("expected {} at column {}", Rule::error_message, tree.column_of(in.current())));
  }
};

}  // namespace where

void collect_operands(const Operand& operand, Operand::Kind kind, std::vector<Operand>& found) {
  if (operand.kind == kind) found.push_back(operand);
  for (const Operand& part : operand.parts) collect_operands(part, kind, found);
}

}  // namespace

bool Operand::has(Kind wanted) const {
  return kind == wanted || std::ranges::any_of(parts, [wanted](const Operand& part) { return part.has(wanted); });
}

Condition Condition::parse(std::string_view text) {
  if (text.size() > kMostBytes) throw RequestError(fmt::format("a condition can have {} bytes at most", kMostBytes));
  if (trimmed(text).empty()) return {};
  where::Tree tree{text};
  tao::pegtl::parse<where::Grammar, where::Build, where::Report>(
      tao::pegtl::memory_input<tao::pegtl::tracking_mode::lazy>(text.data(), text.size(), ""), tree);
  return std::move(tree.conditions.back());
}

std::vector<Operand> Condition::operands(Operand::Kind kind) const {
  std::vector<Operand> found;
  for (const Condition& part : parts) std::ranges::move(part.operands(kind), std::back_inserter(found));
  for (const std::vector<Operand>* side : {&left, &right}) {
    for (const Operand& operand : *side) collect_operands(operand, kind, found);
  }
  return found;
}

bool Condition::has(Operand::Kind kind) const {
  const auto has_it = [kind](const auto& each) { return each.has(kind); };
  return std::ranges::any_of(parts, has_it) || std::ranges::any_of(left, has_it) || std::ranges::any_of(right, has_it);
}

}  // namespace freshet
