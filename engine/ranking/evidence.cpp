#include "engine/ranking/evidence.h"

#include <utility>

namespace freshet {

void Evidence::reset(const Subject& subject, const Options& options) {
  subject_ = subject;
  options_ = options;
  known_ = {};
  seeds_.clear();
  for (auto cell = subject.recent.rbegin(); cell != subject.recent.rend() && seeds_.size() < kSeeds; ++cell) {
    if (view.cells.shows_interest(*cell)) seeds_.push_back(*cell);
  }
}

const SeedLinks& Evidence::links() {
  if (!std::exchange(known_.links, true)) links_.expand(seeds_, options_.reach);
  return links_;
}

std::span<const std::uint8_t> Evidence::links_allowed() {
  const std::span<const ItemId> items = links().items();
  if (!std::exchange(known_.links_allowed, true)) eligibility.check_all(items, at_least(links_allowed_, items.size()));
  return std::span(links_allowed_).first(items.size());
}

const CandidateTransitions& Evidence::transitions_to(std::span<const ItemId> candidates) {
  known_.transitions = true;
  transitions_.sum(seeds_, candidates);
  return transitions_;
}

ContentSimilarity* Evidence::content() {
  if (!known_.content) known_.content = content_.reset(seeds_);
  return *known_.content ? &content_ : nullptr;
}

const SequenceSearch* Evidence::sequence() {
  if (!known_.sequence) {
    known_.sequence = sequence_.reset(view, subject_);
    if (*known_.sequence && !scores_all()) sequence_.search(view, eligibility, links(), links_allowed());
  }
  return *known_.sequence ? &sequence_ : nullptr;
}

const OwnItems& Evidence::own_items() {
  if (!std::exchange(known_.own_items, true)) own_items_.reset(view.cells.catalog(), subject_, eligibility, now());
  return own_items_;
}

std::span<const ContextCounts::Known> Evidence::context() {
  if (std::exchange(known_.context, true)) return context_;
  view.cells.find_context(options_.user, options_.context, context_keys_);
  view.feedback.contexts().find_known(context_keys_, context_);
  return context_;
}

bool Evidence::load_ncf_user(NcfQuery& query) const {
  if (view.ncf == nullptr) return false;
  if (subject_.user != kNoId) return view.ncf->load_user(subject_.user, query);
  std::vector<ItemId> oldest_first;
  for (auto seed = seeds_.rbegin(); seed != seeds_.rend(); ++seed) oldest_first.push_back(seed->id);
  return view.ncf->load_basket(oldest_first, query);
}

void Evidence::explain(std::span<Pick> picks) {
  for (Pick& pick : picks) {
    if (pick.reason == Reason::kAlike && content() != nullptr) pick.because[0] = content_.most_similar_seed(pick.item);
  }
  // A pick's reason can only be a kind of link that was computed.
  explanation_.reset(seeds_, picks);
  if (known_.links) links_.add_to(explanation_);
  if (known_.transitions) transitions_.add_to(explanation_);
  explanation_.finish();
}

}  // namespace freshet
