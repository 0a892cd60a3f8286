#pragma once

#include <memory>
#include <span>

#include "connectors/formats/raw_event.h"

namespace freshet {

// One part of input.context: `NAME=PATH`, or a path whose last key is the name.
struct ContextSource {
  explicit ContextSource(std::string_view text);

  std::string name, path;
};

// Says why the value cannot be part of a context, or adds it and says nothing. The first value of a name stays, and
// an empty one is passed over.
std::string add_to_context(std::string_view name, AttributeValue value, AttributeValues& context);

// Makes events' contexts. Events in a row mostly have the same one, which they then share. For one thread at a time.
class ContextReader {
 public:
  // `is_named`: input.context is set. Otherwise only an object is a context.
  explicit ContextReader(bool is_named) : is_named_(is_named) {}

  // Reads these values, of which an object gives its members. Says what is wrong with them, if anything.
  const std::string& read(std::span<const RawContext> values);
  // Null if the last values were wrong or gave nothing.
  const std::shared_ptr<const AttributeValues>& context() const { return context_; }

 private:
  std::string add(const RawContext& given, AttributeValues& context) const;

  bool is_named_;
  std::string spelling_, last_spelling_, flaw_;
  std::shared_ptr<const AttributeValues> context_;
};

}  // namespace freshet
