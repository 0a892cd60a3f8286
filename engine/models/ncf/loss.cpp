#include "engine/models/ncf/loss.h"

#include <algorithm>
#include <cmath>

namespace freshet::neural {
namespace {

float softplus(float x) { return std::max(x, 0.0F) + std::log(1 + std::exp(-std::abs(x))); }

void apply_logistic(const float* in, std::size_t size, float* out) {
  with_wide([=]<class V>(const V&) {
    for (std::size_t at = 0; at < size; at += kWide) logistic(V::load(in + at)).store(out + at);
  });
}

template <class Visit>
void for_each_training_pair(const MiniBatch& batch, Visit visit) {
  for (const Group group : batch.groups) {
    for (std::size_t negative = group.first_negative, positive = group.first; negative < group.end; ++negative) {
      visit(positive, negative);
      if (++positive == group.first_negative) positive = group.first;
    }
  }
}

template <class Visit>
void for_each_positive(const MiniBatch& batch, Visit visit) {
  for (const Group group : batch.groups) {
    for (std::size_t positive = group.first; positive < group.first_negative; ++positive) visit(positive);
  }
}

}  // namespace

double Loss::value(const MiniBatch& batch, const float* scores) const {
  double sum = 0;
  for_each_positive(batch, [&](std::size_t n) {
    if (kind == NcfLoss::kPointwise) sum += batch.confidences[n] * softplus(-scores[n]);
    if (kind == NcfLoss::kContrastive) sum += batch.confidences[n] * -scores[n];
  });
  for_each_training_pair(batch, [&](std::size_t positive, std::size_t negative) {
    const float confidence = batch.confidences[positive], lead = scores[positive] - scores[negative];
    if (kind == NcfLoss::kPointwise) sum += softplus(scores[negative]);
    if (kind == NcfLoss::kBpr) sum += confidence * softplus(-lead);
    if (kind == NcfLoss::kMargin) sum += confidence * std::max(margin - lead, 0.0F);
    if (kind == NcfLoss::kContrastive) sum += std::max(margin + scores[negative], 0.0F);
  });
  return sum;
}

void Loss::slopes(const MiniBatch& batch, const float* scores, float* out) const {
  const std::size_t size = batch.items.size();
  const float* confidences = batch.confidences.data();
  if (kind == NcfLoss::kPointwise) {
    apply_logistic(scores, size, out);
    for_each_positive(batch, [&](std::size_t n) { out[n] = confidences[n] * (out[n] - 1); });
  } else if (kind == NcfLoss::kContrastive) {
    for (std::size_t n = 0; n < size; ++n) out[n] = -scores[n] < margin ? 1 : 0;
    for_each_positive(batch, [&](std::size_t n) { out[n] = -confidences[n]; });
  } else {
    for_each_training_pair(batch, [&](std::size_t positive, std::size_t n) { out[n] = scores[n] - scores[positive]; });
    if (kind == NcfLoss::kBpr) {
      apply_logistic(out, size, out);
    } else {
      for (std::size_t n = 0; n < size; ++n) out[n] = -out[n] < margin ? 1 : 0;
    }
    for_each_positive(batch, [&](std::size_t n) { out[n] = 0; });
    for_each_training_pair(batch, [&](std::size_t positive, std::size_t negative) {
      out[negative] *= confidences[positive];
      out[positive] -= out[negative];
    });
  }
}

}  // namespace freshet::neural
