#include "engine/models/neighbors/predictor.h"

#include <numeric>

#include "engine/base/interruption.h"
#include "engine/models/neighbors/biases.h"
#include "engine/models/neighbors/matrix.h"
#include "engine/models/neighbors/similarity.h"

namespace freshet {
namespace {

// A neighbour that has a rating to give.
struct Voter {
  Id id = 0;
  double similarity = 0;
  std::int64_t support = 0;
  double rating = 0, mean = 0, baseline = 0;
};

// What is known about the user and the item before the neighbours vote. `mean` is the mean rating of the item when
// predicting by item, and of the user when predicting by user.
struct Expectation {
  std::optional<double> mean, baseline;
};

void add_pair(PairSums& sums, std::int64_t x, std::int64_t y) {
  sums = {sums.n + 1, sums.xy + x * y, sums.xx + x * x, sums.yy + y * y, sums.x + x, sums.y + y};
}

// Answers one thread's share of the questions.
class RatingPredictor {
 public:
  RatingPredictor(const Cells& cells, const PredictSettings& settings, bool with_votes)
      : cells_(cells), settings_(settings), biases_(cells), with_votes_(with_votes) {}

  // Consecutive questions about the same item (or user) reuse its sums, so sort the questions first.
  void answer(const RatingQuestion& question, Prediction& prediction) {
    const bool by_item = settings_.by == Axis::kItem;
    if (const Id row = by_item ? question.item : question.user; row != row_) {
      row_ = row;
      row_sums_.clear();
      peers_.clear();
      by_item ? load_item() : load_user();
    }
    voters_.clear();
    combine_votes(by_item ? ask_items(question.user) : ask_users(question.item), prediction);
  }

 private:
  struct Peer {
    Biases::OfUser biases;
    double similarity = 0;
    std::int64_t support = 0;
  };

  bool counts(const Cell& cell) const { return counts_in(settings_.similarity, cell); }

  // Returns the value that the similarity uses for a cell: its residual for Pearson baseline, and else its own value.
  std::int64_t value_of(const Cell& cell, double user_bias) const {
    if (settings_.similarity != Similarity::kPearsonBaseline) return cell.value;
    return std::llrint(cell.value - biases_.global_mean() - user_bias - biases_.of_item(cell.id));
  }

  const History& history_of(UserId user) {
    return user == kNoId ? nobody_ : cells_.peek_user(user, asked_user_).history;
  }

  // A best seller has too many users to block the stream for, so this yields to let rounds run in between.
  void for_each_user_of(ItemId item, const auto& visit) {
    const std::span<const UserId> found = cells_.users_of(item, scratch_);
    const std::vector<UserId> users(found.begin(), found.end());
    for (std::size_t at = 0; at < users.size(); ++at) {
      if (at % kLookAhead == 0) cells_.prefetch_users(few_from(users, at));
      const User& user = cells_.peek_user(users[at], scratch_.user);
      if (const std::optional<Cell> cell = user.history.cell(item, cells_.rules())) visit(users[at], user, *cell);
      Interruption::poll_or_yield(kWorkToFetchAUser + user.history.cell_count());
    }
  }

  void load_item() {
    item_residuals_ = 0;
    if (row_ == kNoId) return;
    for_each_user_of(row_, [this](UserId, const User& user, const Cell& own) {
      if (!counts(own)) return;
      const double bias = biases_.of_user(user.history).bias;
      if (own.rated()) item_residuals_ += own.value - biases_.global_mean() - bias;
      const std::int64_t x = value_of(own, bias);
      user.history.for_each_cell(cells_.rules(), [&](const Cell& cell) {
        if (counts(cell)) add_pair(row_sums_[cell.id], x, value_of(cell, bias));
      });
    });
  }

  Expectation ask_items(UserId user) {
    const History& history = history_of(user);
    const Biases::OfUser rater = biases_.of_user(history);
    const std::uint32_t ratings = row_ == kNoId ? 0 : cells_.catalog().totals(row_).ratings;
    const auto sums_of = [this](ItemId item) {
      return RowSums{cells_.catalog().totals(item).users, cells_.catalog().totals(item).value_squares};
    };
    const double base = biases_.global_mean() + rater.bias;
    history.for_each_cell(cells_.rules(), [&](const Cell& cell) {
      const auto pair = row_sums_.find(cell.id);
      if (!cell.rated() || cell.id == row_ || pair == row_sums_.end()) return;
      voters_.push_back(
          {cell.id, score_of(settings_.similarity, pair->second, sums_of(row_), sums_of(cell.id), settings_.shrink),
           pair->second.n, static_cast<double>(cell.value), biases_.item_mean(cell.id),
           base + biases_.of_item(cell.id)});
    });
    Expectation expected;
    if (ratings > 0) expected.mean = biases_.item_mean(row_);
    if (ratings > 0 || rater.ratings > 0) expected.baseline = base + Biases::item_bias(item_residuals_, ratings);
    return expected;
  }

  void load_user() {
    const History& history = history_of(row_);
    own_biases_ = biases_.of_user(history);
    own_sums_ = {};
    own_values_.clear();
    history.for_each_cell(cells_.rules(), [this](const Cell& cell) {
      if (!counts(cell)) return;
      own_values_[cell.id] = value_of(cell, own_biases_.bias);
      own_sums_.add(cell.value, +1);
    });
  }

  Peer compare_with(const History& history) const {
    Peer peer{biases_.of_user(history)};
    PairSums pair;
    RowSums sums;
    history.for_each_cell(cells_.rules(), [&](const Cell& cell) {
      if (!counts(cell)) return;
      sums.add(cell.value, +1);
      if (const auto own = own_values_.find(cell.id); own != own_values_.end())
        add_pair(pair, own->second, value_of(cell, peer.biases.bias));
    });
    peer.similarity = score_of(settings_.similarity, pair, own_sums_, sums, settings_.shrink);
    peer.support = pair.n;
    return peer;
  }

  Expectation ask_users(ItemId item) {
    double residuals = 0;
    std::size_t ratings = 0;
    if (item != kNoId) {
      for_each_user_of(item, [&](UserId id, const User& user, const Cell& cell) {
        if (!cell.rated()) return;
        const auto [known, is_new] = peers_.try_emplace(id);
        if (is_new) known->second = compare_with(user.history);
        const Peer& peer = known->second;
        const double base = biases_.global_mean() + peer.biases.bias;
        residuals += cell.value - base;
        ++ratings;
        if (id != row_)
          voters_.push_back(
              {id, peer.similarity, peer.support, static_cast<double>(cell.value), peer.biases.mean, base});
      });
    }
    const double item_bias = Biases::item_bias(residuals, ratings);
    for (Voter& voter : voters_) voter.baseline += item_bias;
    Expectation expected;
    if (own_biases_.ratings > 0) expected.mean = own_biases_.mean;
    if (own_biases_.ratings > 0 || ratings > 0)
      expected.baseline = biases_.global_mean() + own_biases_.bias + item_bias;
    return expected;
  }

  void combine_votes(const Expectation& expected, Prediction& prediction) {
    std::erase_if(voters_, [](const Voter& voter) { return voter.similarity <= 0; });
    const auto last = voters_.begin() + std::min(settings_.k, voters_.size());
    std::partial_sort(voters_.begin(), last, voters_.end(), [](const Voter& left, const Voter& right) {
      return std::tie(right.similarity, right.support, left.id) < std::tie(left.similarity, left.support, right.id);
    });
    voters_.erase(last, voters_.end());

    const PredictMethod method = settings_.method;
    const std::optional<double> start = method == PredictMethod::kBaseline ? expected.baseline
                                        : method == PredictMethod::kMeans  ? expected.mean
                                        : voters_.empty()                  ? std::nullopt
                                                                           : std::optional(0.0);
    if (!start || cells_.ratings().total() == 0) return;
    // With shrinkage, a deviation of 0 gets a vote of its own, which dominates if the neighbours are few or weak.
    double weight = method == PredictMethod::kBasic
                        ? 0
                        : kPriorVote * settings_.shrink / (settings_.shrink + kShrinkOfHalfAVote),
           sum = 0;
    for (const Voter& voter : voters_) {
      const double centre = method == PredictMethod::kBaseline ? voter.baseline
                            : method == PredictMethod::kMeans  ? voter.mean
                                                               : 0;
      sum += voter.similarity * (voter.rating - centre);
      weight += voter.similarity;
      if (!with_votes_) continue;
      std::string name(settings_.by == Axis::kItem ? cells_.catalog().name(voter.id)
                                                   : cells_.peek_user(voter.id, asked_user_).name);
      prediction.votes.push_back(
          {std::move(name), voter.similarity, static_cast<std::uint32_t>(voter.support), voter.rating / 100});
    }
    const RatingScale scale = *cells_.scale();
    prediction.rating = std::clamp<double>(*start + (weight > 0 ? sum / weight : 0), scale.lowest, scale.highest) / 100;
  }

  // The weight of the vote for a deviation of 0 approaches kPriorVote as `predict.shrink` grows.
  static constexpr double kPriorVote = 0.4, kShrinkOfHalfAVote = 100;

  const Cells& cells_;
  const PredictSettings& settings_;
  const Biases biases_;
  const bool with_votes_;
  const History nobody_;
  CellScratch scratch_;
  User asked_user_;
  std::vector<Voter> voters_;

  Id row_ = kNoId;
  // These are used when predicting by item.
  boost::unordered_flat_map<ItemId, PairSums> row_sums_;
  double item_residuals_ = 0;
  // These are used when predicting by user.
  boost::unordered_flat_map<ItemId, std::int64_t> own_values_;
  boost::unordered_flat_map<UserId, Peer> peers_;
  Biases::OfUser own_biases_;
  RowSums own_sums_;
};

}  // namespace

void predict_ratings(const Cells& cells, const PredictSettings& settings, Workers& workers,
                     std::span<const RatingQuestion> questions, bool with_votes, std::span<Prediction> answers) {
  if (cells.ratings().total() == 0) return;
  std::vector<std::size_t> order(questions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(
      order, {}, [&](std::size_t at) { return settings.by == Axis::kItem ? questions[at].item : questions[at].user; });
  std::vector<std::optional<RatingPredictor>> predictors(workers.count());
  // Questions about one row share its sums, so each worker takes a long run of consecutive questions.
  constexpr std::size_t kQuestionsPerTask = 1024;
  workers.for_each(order.size(), kQuestionsPerTask, [&](std::size_t at, std::size_t worker) {
    if (!predictors[worker]) predictors[worker].emplace(cells, settings, with_votes);
    predictors[worker]->answer(questions[order[at]], answers[order[at]]);
  });
}

}  // namespace freshet
