#include "engine/base/check.h"

#include <fmt/format.h>

#include <stdexcept>

namespace freshet {

void fail_check(const char* condition, const char* file, int line) {
  throw std::logic_error(fmt::format("a bug: `{}` does not hold at {}:{}", condition, file, line));
}

}  // namespace freshet
