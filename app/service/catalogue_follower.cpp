#include "app/service/catalogue_follower.h"

#include <fmt/format.h>

#include <utility>

#include "connectors/common/log.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::size_t kRowsPerStepAtStart = 20'000, kRowsPerStepWhileServing = 200;

}  // namespace

void CatalogueFollower::start(std::vector<Event> rows, bool allow_discard) {
  CatalogueLoad load(std::move(rows));
  if (!load.is_new_to(engine_)) return;
  load.plan(engine_, allow_discard);
  while (!load.is_done()) load.step(engine_, pipeline_, kRowsPerStepAtStart);
  // Events that arrived while the service was down are older than the file, and must not override it. So apply the file
  // again after the backlog.
  seq_at_start_ = engine_.stats().seq;
  if (seq_at_start_ == 0 || in_cluster_) return;
  load.start_over();
  after_backlog_ = std::move(load);
}

void CatalogueFollower::take_what_was_read() {
  try {
    std::optional<CatalogueLoad> load = read_again_();
    is_reading_ = !load;
    if (!load) return;
    if (!load->is_new_to(engine_)) return log_info("the catalogue file has not changed");
    if (in_cluster_) throw UsageError("a cluster takes a new catalogue from kafka.items; use `freshet send --items`");
    load->plan(engine_, /*allow_discard=*/false);
    load_ = std::move(load);
    if (after_backlog_) after_backlog_ = load_;
  } catch (const std::runtime_error& error) {
    is_reading_ = false;
    log_error(fmt::format("the catalogue stays as it was: {}", error.what()));
  }
}

bool CatalogueFollower::step(bool has_caught_up) {
  if (load_) {
    load_->step(engine_, pipeline_, kRowsPerStepWhileServing);
    if (!load_->is_done()) return true;
    load_.reset();
    log_info("loaded the catalogue");
    log_undescribed_items(engine_);
    return true;
  }
  if (is_reading_ || std::exchange(is_asked_, false)) {
    take_what_was_read();
  } else if (after_backlog_ && has_caught_up) {
    if (engine_.stats().seq > seq_at_start_) load_ = std::move(after_backlog_);
    after_backlog_.reset();
  }
  return false;
}

}  // namespace freshet
