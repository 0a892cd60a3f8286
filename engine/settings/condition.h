#pragma once

#include "engine/events/attribute.h"

namespace freshet {

struct Operand {
  enum class Kind : std::uint8_t { kLiteral, kAttribute, kSeedAttribute, kParameter };

  Kind kind = Kind::kLiteral;
  std::string name;
  AttributeValue value;    // Of a literal.
  std::size_t column = 0;  // From 1, for messages.
};

// A parsed filter, as docs/scenarios.md describes it. A comparison holds if it does for any value on either side, so
// `IN` is `=`, and `!=` is `NOT =`.
struct Condition {
  static constexpr std::size_t kMostBytes = 8192, kMostDepth = 20, kMostComparisons = 50;
  enum class Op : std::uint8_t { kAnd, kOr, kNot, kEqual, kLess, kLessOrEqual };

  Op op = Op::kAnd;  // Of no parts, it always holds.
  std::vector<Condition> parts;
  std::vector<Operand> left, right;

  // Throws RequestError, which says where.
  static Condition parse(std::string_view text);

  bool is_empty() const { return op == Op::kAnd && parts.empty(); }
  std::vector<Operand> operands(Operand::Kind kind) const;
};

}  // namespace freshet
