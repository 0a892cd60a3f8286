#include "connectors/formats/type_guesser.h"

#include "engine/base/setting_table.h"

namespace freshet {

std::string_view guess_type(std::string_view name) {
  // The first stem that begins a word of the name wins. The name stands between two pairs of underscores, so a stem
  // can also ask for its start or its end.
  constexpr std::pair<std::string_view, const char*> kStems[] = {
      {"return", "refund,return,chargeback"},
      {"cancel_order",
       "order_cancel,cancel_order,canceled_order,cancelled_order,_cancel__,_canceled__,_cancelled__,"
       "_cancellation__"},
      {"delete_user", "_erasure__,erase_user__,user_erased__,user_deleted__,account_deleted__,delete_account__"},
      {"dislike", "dislik,thumbs_down,thumb_down,downvot,not_interested"},
      {"ignore", "remov,delet,cancel,un,dis,not,fail,list_,impression,search,skip,abandon"},
      {"view", "view,detail,pv,read,open"},
      {"click", "click,tap"},
      {"play", "play,watch,listen,stream"},
      {"bookmark", "wish,collect,save"},
      {"like", "fav,like,thumbs_up,upvot"},
      {"share", "shar"},
      {"comment", "comment"},
      {"cart", "cart,basket,added"},
      {"purchase", "purchas,order,bought,buy"},
  };
  const std::string words = std::string("__").append(name).append("__");
  for (const auto& [type, stems] : kStems) {
    for (const std::string& stem : SettingTable::split_list(stems)) {
      if (words.find('_' + stem) != std::string::npos) return type;
    }
  }
  return "";
}

bool is_guess_with_item(std::string_view guess) {
  return !guess.empty() && guess != "ignore" && guess != "cancel_order" && guess != "delete_user";
}

}  // namespace freshet
