#include "python/src/turns.h"

#include "engine/base/errors.h"
#include "python/src/python_host.h"

namespace freshet::python {
namespace {

// As a generator of events, or a handler of log messages, might.
void refuse_to_wait_for_oneself(std::thread::id owner) {
  if (owner == std::this_thread::get_id())
    throw FatalError("the engine is busy with the call that this one was made from; wait until that has returned");
}

}  // namespace

std::unique_lock<std::mutex> Turns::lock_in_own_process() {
  if (is_forked()) {
    throw FatalError("an engine does not survive a fork. Each process may open the state itself, with read_only=True");
  }
  return std::unique_lock(mutex_);
}

template <class Condition>
void Turns::wait(std::unique_lock<std::mutex>& lock, const Condition& is_met) {
  while (!changed_.wait_for(lock, std::chrono::milliseconds(100), is_met)) {
    lock.unlock();
    heed_signals();
    lock.lock();
  }
}

bool Turns::is_owned() {
  const std::unique_lock lock = lock_in_own_process();
  return owner_ != std::thread::id();
}

Turns::Asking::Asking(Turns& turns) : turns_(turns) {
  std::unique_lock lock = turns.lock_in_own_process();
  if (turns.is_shut_) {
    refuse_to_wait_for_oneself(turns.owner_);
    turns.wait(lock, [&turns] { return !turns.is_shut_; });
  }
  ++turns.askers_;
}

Turns::Asking::~Asking() {
  const std::lock_guard lock(turns_.mutex_);
  if (--turns_.askers_ == 0 && turns_.is_shut_) turns_.changed_.notify_all();
}

Turns::Owning::Owning(Turns& turns) : turns_(turns) {
  std::unique_lock lock = turns.lock_in_own_process();
  refuse_to_wait_for_oneself(turns.owner_);
  turns.wait(lock, [&turns] { return turns.owner_ == std::thread::id(); });
  turns.owner_ = std::this_thread::get_id();
}

Turns::Owning::~Owning() {
  const std::lock_guard lock(turns_.mutex_);
  turns_.owner_ = {};
  turns_.is_shut_ = false;
  turns_.changed_.notify_all();
}

void Turns::Owning::shut_out_questions() {
  std::unique_lock lock(turns_.mutex_);
  turns_.is_shut_ = true;
  turns_.wait(lock, [this] { return turns_.askers_ == 0; });
}

}  // namespace freshet::python
