#include "app/evaluation/statistics.h"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace freshet::evaluation {

Estimate ClusteredMean::estimate(double risk) const {
  double sum = 0, count = 0, squared_counts = 0, users = 0;
  for (const Total& user : users_) {
    sum += user.sum;
    count += user.count;
    squared_counts += user.count * user.count;
    users += user.count > 0 ? 1 : 0;
  }
  const double mean = sum / std::max(count, 1.0);
  if (users < 2) return {mean};
  double scatter = 0;
  for (const Total& user : users_) scatter += std::pow(user.sum - mean * user.count, 2);
  const double error = std::sqrt(scatter * users / (users - 1)) / count;
  // A few heavy users among many light ones amount to only a few samples, so use the effective sample size.
  const double effective_users = count * count / squared_counts;
  const boost::math::students_t distribution(std::max(effective_users - 1, 1.0));
  const double margin = error * quantile(distribution, 1 - risk / 2);
  return {mean, Interval{mean - margin, mean + margin}};
}

}  // namespace freshet::evaluation
