#include "connectors/files/line_reader.h"

#include <cstring>

#include "connectors/formats/limits.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

constexpr std::size_t kReadBytes = 1 << 16;

}  // namespace

LineReader::LineReader(InputFile file) : file_(std::move(file)), buffer_(kReadBytes) {}

std::size_t LineReader::find_from(std::size_t from, char letter) const {
  const void* found = std::memchr(buffer_.data() + from, letter, end_ - from);
  return found == nullptr ? end_ : static_cast<const char*>(found) - buffer_.data();
}

// Only when the rest of the buffer holds no line end.
void LineReader::refill() {
  const std::size_t kept = end_ - begin_;
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, kept);
  if (buffer_.size() < kept + kReadBytes) buffer_.resize(kept + kReadBytes);
  begin_ = 0;
  end_ = kept + file_.read(buffer_.data() + kept, kReadBytes);
  exhausted_ = end_ == kept;
  next_lf_ = find_from(kept, '\n');
  next_cr_ = find_from(kept, '\r');
}

bool LineReader::next(Line& line) {
  if (!returned_.empty()) {
    current_ = std::move(returned_.front().text);
    line = {current_, returned_.front().number, returned_.front().cut};
    returned_.pop_front();
    return true;
  }
  for (;; refill()) {
    if (after_cr_ && begin_ < end_) {
      begin_ += buffer_[begin_] == '\n' ? 1 : 0;
      after_cr_ = false;
    }
    if (next_lf_ < begin_) next_lf_ = find_from(begin_, '\n');
    if (next_cr_ < begin_) next_cr_ = find_from(begin_, '\r');
    const std::size_t stop = std::min(next_lf_, next_cr_), size = stop - begin_;
    if (stop == end_ && size <= kMaxRecordBytes && !exhausted_) continue;
    if (begin_ == end_) return false;

    line = {{buffer_.data() + begin_, std::min(size, kMaxRecordBytes)}, number_, size > kMaxRecordBytes};
    begin_ += line.text.size();
    if (!line.cut && stop < end_) {
      after_cr_ = buffer_[begin_++] == '\r';
      ++number_;
    }
    // On any line, since files get concatenated.
    if (!inside_line_) line.text = without_byte_order_mark(line.text);
    inside_line_ = line.cut;
    return true;
  }
}

void LineReader::skip_rest(Line& line) {
  while (line.cut && next(line)) {
  }
}

void LineReader::put_back(std::vector<KeptLine> lines) {
  returned_.insert(returned_.begin(), std::make_move_iterator(lines.begin()), std::make_move_iterator(lines.end()));
}

}  // namespace freshet
