#pragma once

#include "engine/events/attribute.h"

namespace freshet {

// One side of a comparison, or a part of its arithmetic.
struct Operand {
  enum class Kind : std::uint8_t {
    kLiteral,  // A span is the number of its seconds.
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
  AttributeValue value;        // Of a literal.
  std::size_t column = 0;      // From 1, for messages.
  std::vector<Operand> parts;  // Two for arithmetic, and else none.

  // Whether it is of that kind, or has such a part.
  bool has(Kind wanted) const;
};

inline constexpr Operand::Kind kKindsOfAttributes[] = {Operand::Kind::kAttribute, Operand::Kind::kSeedAttribute,
                                                       Operand::Kind::kItemsAttribute};

// A parsed filter, as docs/scenarios.md describes it. A comparison holds if it does for any value on either side, so
// `IN` is `=`, and `!=` is `NOT =`.
struct Condition {
  static constexpr std::size_t kMostBytes = 8192, kMostDepth = 20, kMostComparisons = 50, kMostOperations = 50;
  enum class Op : std::uint8_t { kAnd, kOr, kNot, kEqual, kLess, kLessOrEqual };

  Op op = Op::kAnd;  // Of no parts, it always holds.
  std::vector<Condition> parts;
  // A comparison has one operand on the left. Only `IN` has several on the right.
  std::vector<Operand> left, right;

  // Throws RequestError, which says where.
  static Condition parse(std::string_view text);

  bool is_empty() const { return op == Op::kAnd && parts.empty(); }
  // These two look into arithmetic too.
  std::vector<Operand> operands(Operand::Kind kind) const;
  bool has(Operand::Kind kind) const;
};

}  // namespace freshet
