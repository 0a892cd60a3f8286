#include "app/inspection/type_guesser.h"

#include "engine/base/setting_table.h"

namespace freshet {

std::string_view guess_type(std::string_view name) {
  // The first stem that begins a word of the name wins.
  constexpr std::pair<std::string_view, const char*> kStems[] = {
      {"return", "refund,return"},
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
  const std::string words = std::string("_").append(name).append("_");
  for (const auto& [type, stems] : kStems) {
    for (const std::string& stem : SettingTable::split_list(stems)) {
      if (words.find('_' + stem) != std::string::npos) return type;
    }
  }
  return "";
}

}  // namespace freshet
