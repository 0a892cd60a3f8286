#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

// docs/settings.md describes each.
struct HttpSettings {
  static constexpr std::size_t kShortestToken = 16;

  bool enabled = true;
  std::string address = "127.0.0.1";  // Numeric; IPv6 without its brackets.
  std::uint16_t port = 8470;          // 0: any that is free.
  std::string token;                  // A secret, so the table takes it and never gives it back.
  bool accept_events = false;
  std::size_t max_connections = 256;
  Time timeout = 5 * kSecond;
  Time stall_after = 30 * kSecond;

  void bind(SettingTable& table);
  // As http.listen spells it.
  std::string listen() const;
};

// Of a numeric address, with or without brackets, or of the name `localhost`.
bool is_loopback(std::string_view host);

}  // namespace freshet
