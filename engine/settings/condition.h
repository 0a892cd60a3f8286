#pragma once

#include "engine/events/attribute.h"

namespace freshet {

// One side of a comparison, or a part of its arithmetic.
struct Operand {
  enum class Kind : std::uint8_t {
    kLiteral,  // A time span such as 7d is held as its number of seconds.
    kAttribute,
    kSeedAttribute,
    kItemsAttribute,
    kUserAttribute,
    kContextValue,
    kParameter,
    kNow,
    kSum,
    kDifference,
    kProduct,
    kQuotient
  };

  Kind kind = Kind::kLiteral;
  std::string name;
  AttributeValue value;        // Set only for a literal.
  std::size_t column = 0;      // From 1, for messages.
  std::vector<Operand> parts;  // The two operands of an arithmetic operator, or else empty.

  // Whether this operand, or any part of it, is of the wanted kind.
  bool has(Kind wanted) const;
};

inline constexpr Operand::Kind kKindsOfAttributes[] = {Operand::Kind::kAttribute, Operand::Kind::kSeedAttribute,
                                                       Operand::Kind::kItemsAttribute};

// A parsed filter, as docs/scenarios.md describes it. Either side of a comparison may have several values, and the
// comparison holds if it does for any pair. So `IN` is represented as `=`, and `!=` as `NOT =`.
struct Condition {
  static constexpr std::size_t kMostBytes = 8192, kMostDepth = 20, kMostComparisons = 50, kMostOperations = 50;
  enum class Op : std::uint8_t { kAnd, kOr, kNot, kEqual, kLess, kLessOrEqual };

  Op op = Op::kAnd;  // A kAnd without parts always holds.
  std::vector<Condition> parts;
  // A comparison has one operand on the left. Only `IN` has several on the right.
  std::vector<Operand> left, right;

  // Throws RequestError, with the column of a syntax error.
  static Condition parse(std::string_view text);

  bool is_empty() const { return op == Op::kAnd && parts.empty(); }
  // These two also search inside arithmetic expressions.
  std::vector<Operand> operands(Operand::Kind kind) const;
  bool has(Operand::Kind kind) const;
};

}  // namespace freshet
