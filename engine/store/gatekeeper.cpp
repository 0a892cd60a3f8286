#include "engine/store/gatekeeper.h"

namespace freshet {

void Gatekeeper::run(Steps steps) {
  std::optional<Pause> pause;
  const auto go_on = [&] {
    while ((pause = steps.take()) == Pause::kTrim) trim();
  };
  go_on();
  while (pause) pause == Pause::kShutOutReaders ? lock_.without_readers(go_on) : lock_.with_readers(go_on);
}

// Readers should not wait for the disk too. They come in while the owner waits for a checkpoint, and where they cannot,
// the caches use up their reserve first.
void Gatekeeper::trim() {
  lock_.without_readers([this] {
    while (!tables_.try_to_trim(/*may_use_reserve=*/!lock_.can_admit_readers()))
      lock_.with_readers([this] { tables_.wait_until_trimmable(); });
  });
}

}  // namespace freshet
