#include "connectors/kafka/patience.h"

#include <chrono>
#include <thread>

#include "engine/base/errors.h"

namespace freshet {

Patience give_up_after(Time span) {
  using Steady = std::chrono::steady_clock;
  return [span, first = Steady::time_point(), last = Steady::time_point()](const Awaited& awaited) mutable {
    // Attempts take less than this, so after a longer silence the trouble is new.
    if (Steady::now() - last > std::chrono::seconds(10)) first = Steady::now();
    last = Steady::now();
    if (last - first > std::chrono::nanoseconds(span))
      throw FatalError("gave up waiting for " + awaited.what + ". Check --brokers and the kafka.* settings");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  };
}

}  // namespace freshet
