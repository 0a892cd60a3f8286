#pragma once

#include <deque>
#include <string>
#include <vector>

#include "connectors/files/input_file.h"

namespace freshet {

struct Line {
  std::string_view text;  // Without its end or a byte order mark.
  std::uint64_t number = 0;
  // A line longer than a record may be comes in pieces, and all but the last are cut.
  bool cut = false;
};

// A line that outlives the next read.
struct KeptLine {
  explicit KeptLine(const Line& line) : text(line.text), number(line.number), cut(line.cut) {}

  std::string text;
  std::uint64_t number;
  bool cut;
};

// Splits a file at LF, CRLF and CR, in bounded memory. For one thread at a time.
class LineReader {
 public:
  explicit LineReader(InputFile file);

  // False at the end. The text lasts until the next call.
  bool next(Line& line);
  // Reads on to the end of a line that was cut.
  void skip_rest(Line& line);
  // These come next, in this order.
  void put_back(std::vector<KeptLine> lines);

  const InputFile& file() const { return file_; }

 private:
  std::size_t find_from(std::size_t from, char letter) const;
  void refill();

  InputFile file_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0, end_ = 0;
  // Where each kind of line end comes next, or end_. Stale if before begin_.
  std::size_t next_lf_ = 0, next_cr_ = 0;
  bool after_cr_ = false, inside_line_ = false, exhausted_ = false;
  std::uint64_t number_ = 1;
  std::deque<KeptLine> returned_;
  std::string current_;
};

}  // namespace freshet
