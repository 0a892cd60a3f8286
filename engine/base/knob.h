#pragma once
#include <cstdlib>
namespace freshet {
inline float knob(const char* name, float usual) {
  const char* t = std::getenv(name);
  return t ? std::strtof(t, nullptr) : usual;
}
}  // namespace freshet
