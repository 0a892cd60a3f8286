#include "app/service/data_loss_condition.h"

#include <fmt/format.h>

#include <boost/crc.hpp>

#include "connectors/common/log.h"
#include "engine/base/errors.h"

namespace freshet {

void DataLossCondition::require_acceptance(const std::string& code) const {
  boost::crc_32_type crc;
  crc.process_bytes(facts.data(), facts.size());
  const std::string own = fmt::format("{:08x}", crc.checksum());
  if (code != own) {
    throw FatalError(fmt::format("{}. {}{} {}", cause,
                                 code.empty() ? "" : "The code that was given is for another problem. ", remedy, own));
  }
  log_warning(cause + "; going on, as accepted");
}

}  // namespace freshet
