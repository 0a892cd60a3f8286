#include "engine/events/event.h"

namespace freshet {

void ItemDetails::read_feed_attributes() {
  for (const char* synonym : {"item_group_id", "parent_sku"}) {
    const auto found = attributes.find(synonym);
    if (found == attributes.end()) continue;
    if (auto& product = attributes[std::string(kVariantOf)]; !product) product = found->second;
  }
  for (const char* name : {"availability", "stock_status"}) {
    const auto found = attributes.find(name);
    if (available || found == attributes.end() || !found->second || found->second->texts.size() != 1) continue;
    available = parse_availability(found->second->texts[0]);
  }
}

}  // namespace freshet
