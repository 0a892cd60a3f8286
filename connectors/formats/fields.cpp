#include "connectors/formats/fields.h"

#include <map>

#include "engine/base/setting_table.h"
#include "engine/base/text_cursor.h"

namespace freshet {
namespace {

struct CommonNames {
  NameMeaning meaning;
  const char* names;
};

constexpr CommonNames kCommonNames[] = {
    {{kUserField, 1}, "userid"},
    {{kUserField, 2}, "uid,personid,customerid,visitorid,memberid,reviewerid,accountid,clientid,profileid"},
    {{kUserField, 3}, "username,customer,person,visitor,member,reviewer"},
    {{kItemField, 1}, "itemid"},
    {{kItemField, 2},
     "iid,movieid,productid,contentid,articleid,bookid,trackid,songid,videoid,gameid,animeid,recipeid"},
    {{kItemField, 3}, "sku,asin,isbn,stockcode,businessid,artistid"},
    {{kItemField, kRankOfAWord}, "movie,product,article,book,track,song,video,game"},
    {{kTypeField, 1}, "eventtype,eventname"},
    {{kTypeField, 2}, "event,action,actiontype,interaction,interactiontype,behavior,behaviour,behaviortype,activity"},
    {{kRatingField, 1}, "ratings,stars,starrating,userrating,bookrating,overall"},
    {{kRatingField, 2}, "score"},
    {{kTimeField, 1}, "timestamp,eventtime,eventtimestamp"},
    {{kTimeField, 2}, "ts,datetime,unixtime,unixtimestamp,timestampms,epoch,occurredat,ratedat,unixreviewtime"},
    {{kTimeField, 3}, "createdat"},
    {{kDateField, 1}, "eventdate,ratingdate,reviewdate,orderdate,invoicedate"},
    {{kTitleField, 1}, "name,itemname,productname,movietitle,booktitle"},
    {{kTagsField, 1}, "genres,genre"},
    {{kTagsField, 2}, "categories,category"},
    {{kAvailableField, 1}, "instock,isavailable"},
    {{kOrderField, 1}, "orderid,basketid,invoiceno"},
    {{kOrderField, 2}, "ordernumber,amazonorderid"},
    {{kQuantityField, 1}, "qty"},
    {{kQuantityField, 2}, "qtyordered,quantityordered,quantitypurchased"},
    {{kValueField, 1}, "revenue"},
    {{kLineField, 1}, "lineid,lineitemid,orderlineid,orderitemid"},
    {{kLineField, 2}, "linenumber,lineno,orderline,orderlinenumber"},
    {{kCurrencyField, 1}, "currencycode"},
    {{kCurrencyField, 2}, "ordercurrency,ordercurrencycode"},
    {{kPriceField, 1}, "unitprice"},
    {{kOutcomeField, 1}, "click,clicked,isclick,isclicked,label,target,converted,purchased,bought,liked,islike"},
};

std::map<std::string, NameMeaning> index_common_names() {
  std::map<std::string, NameMeaning> index;
  for (std::uint8_t field = 0; field < kFieldCount; ++field) index[std::string(kFieldNames[field])] = {Field{field}, 0};
  index.erase("discount");
  index.erase("refunded");
  index.erase("count");
  index.erase("length");
  for (const CommonNames& group : kCommonNames) {
    for (const std::string& name : SettingTable::split_list(group.names)) index[name] = group.meaning;
  }
  return index;
}

}  // namespace

bool has_field(Content content, Field field) {
  if (content == Content::kEvents || field == kItemField) return true;
  if (content == Content::kPairs) return field == kUserField;
  return field == kTitleField || field == kTagsField || field == kAvailableField || field == kEmbeddingField;
}

std::string setting_of(Content content, Field field) {
  if (content != Content::kCatalogue) return std::string("input.").append(kFieldNames[field]);
  return std::string("items.").append(field == kItemField ? "id" : kFieldNames[field]);
}

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const char letter : name) {
    if (!plain.empty() && (letter == '(' || letter == '[' || letter == ':')) break;
    if (is_letter(letter) || is_digit(letter) || (letter & 0x80) != 0) plain += ascii_lower(letter);
  }
  if (plain.ends_with("\u00a0")) plain.resize(plain.size() - 2);
  return plain;
}

std::optional<NameMeaning> common_meaning(std::string_view name, Content content) {
  static const std::map<std::string, NameMeaning> index = index_common_names();
  const std::string plain = plain_name(name);
  // In a log, a bare id is the event's own.
  if (content == Content::kCatalogue && plain == "id") return NameMeaning{kItemField, 3};
  const auto found = index.find(plain);
  if (found == index.end() || !has_field(content, found->second.field)) return std::nullopt;
  return found->second;
}

}  // namespace freshet
