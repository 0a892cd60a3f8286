#include "engine/settings/condition.h"

#include <fmt/format.h>
#include <charconv>
#include <cmath>
#include <tao/pegtl.hpp>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {
namespace where {

namespace peg = tao::pegtl;

// No rule with an action is ever backed out of, so the actions can build the tree as they go.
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
struct Text : Quoted<'\''> {};
struct Truth : peg::sor<Word<'t', 'r', 'u', 'e'>, Word<'f', 'a', 'l', 's', 'e'>> {};
struct Name : peg::sor<Quoted<'"'>, peg::plus<Letter>> {
  static constexpr const char* error_message = "a name";
};
struct Parameter : peg::seq<peg::one<'$'>, peg::must<Name>> {};
struct Seed : peg::seq<peg::istring<'s', 'e', 'e', 'd', '.'>, peg::must<Name>> {};
struct Attribute : peg::seq<peg::not_at<peg::sor<And, Or, Not, In>>, Name> {};
struct Value : Token<peg::sor<Number, Text, Truth, Parameter, Seed, Attribute>> {
  static constexpr const char* error_message = "an attribute, a number, 'text' or a $parameter";
};
struct Close : Token<peg::one<')'>> {
  static constexpr const char* error_message = "a closing parenthesis";
};
struct Values : peg::seq<Token<peg::one<'('>>, peg::list<peg::must<Value>, Token<peg::one<','>>>, peg::must<Close>> {};
struct Sign : peg::sor<peg::string<'<', '='>, peg::string<'>', '='>, peg::string<'!', '='>, peg::string<'<', '>'>,
                       peg::one<'=', '<', '>'>> {};
struct Within : peg::seq<peg::opt<Not>, In> {};
// SQL has these, so users try them.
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
struct Open : Token<peg::one<'('>> {};
struct Negation : peg::seq<Negating, peg::must<Factor>> {};
struct Group : peg::seq<Open, Either, peg::must<Close>> {};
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

struct Tree {
  std::string_view text;
  std::vector<Condition> conditions;
  std::vector<Operand> operands;
  std::string sign;
  std::size_t depth = 0, comparisons = 0;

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
  void compare() {
    using enum Condition::Op;
    if (++comparisons > Condition::kMostComparisons)
      throw RequestError(
          fmt::format("a condition can have {} comparisons at most; IN (…) is one", Condition::kMostComparisons));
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

template <class Rule>
void build(std::string_view text, Tree& tree) {
  using enum Operand::Kind;
  if (std::is_same_v<Rule, Number>) {
    double number = INFINITY;
    std::from_chars(text.begin(), text.end(), number);
    // As it is spelled, so that a code such as 01067 equals its text.
    tree.add(text, kLiteral, "",
             text.find('.') == std::string_view::npos || !std::isfinite(number) ? AttributeValue::spelled(text)
                                                                                : AttributeValue::number(number));
  }
  if (std::is_same_v<Rule, Text>) tree.add(text, kLiteral, "", AttributeValue::text(unquoted(text)));
  if (std::is_same_v<Rule, Truth>) tree.add(text, kLiteral, "", AttributeValue::spelled(trimmed(text.substr(0, 5))));
  if (std::is_same_v<Rule, Parameter>) tree.add(text, kParameter, unquoted(text.substr(1)));
  if (std::is_same_v<Rule, Seed>) tree.add(text, kSeedAttribute, lowercase(unquoted(text.substr(5))));
  if (std::is_same_v<Rule, Attribute>) tree.add(text, kAttribute, lowercase(unquoted(text)));
  if (std::is_same_v<Rule, Sign> || std::is_same_v<Rule, Within>) tree.sign = lowercase(text);
  if (std::is_same_v<Rule, Comparison>) tree.compare();
  if (std::is_same_v<Rule, Negation>) tree.negate();
  if (std::is_same_v<Rule, AndFactor>) tree.join(Condition::Op::kAnd);
  if (std::is_same_v<Rule, OrAll>) tree.join(Condition::Op::kOr);
  if (std::is_same_v<Rule, Negation> || std::is_same_v<Rule, Group>) --tree.depth;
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
}  // namespace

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
  for (const std::vector<Operand>* side : {&left, &right})
    std::ranges::copy_if(*side, std::back_inserter(found), [kind](const Operand& each) { return each.kind == kind; });
  return found;
}

}  // namespace freshet
