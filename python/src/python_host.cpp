#include "python/src/python_host.h"

#include "connectors/formats/rejection.h"

namespace freshet::python {
namespace {

class PythonBytes final : public ByteSource {
 public:
  explicit PythonBytes(nb::handle more) : more_(more) {}

  std::string more() override {
    const WithGil gil;
    const auto bytes = nb::cast<nb::bytes>(more_());
    return {bytes.c_str(), bytes.size()};
  }

 private:
  nb::handle more_;  // The call keeps it alive.
};

// So that the GIL, which other threads may keep for milliseconds, is seldom asked for.
bool is_time_for_python(std::chrono::steady_clock::time_point& last) {
  const auto now = std::chrono::steady_clock::now();
  if (now - last < std::chrono::milliseconds(100)) return false;
  last = now;
  return true;
}

}  // namespace

void heed_signals() {
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

HeedingSignals::HeedingSignals()
    : interruption_([this](bool /*may_yield*/) {
        if (is_time_for_python(last_)) heed_signals();
      }) {}

nb::str python_text(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

std::unique_ptr<ArrowTable> table_of(const std::string& name, nb::handle source, std::uint64_t total_rows) {
  const nb::object capsule = source.attr("__arrow_c_stream__")();
  auto* stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
  if (stream == nullptr) throw nb::python_error();
  return std::make_unique<ArrowTable>(name, *stream, total_rows);
}

bool PythonHost::supplies(const std::string& name) const {
  const WithGil gil;
  return nb::cast<bool>(call_.attr("supplies")(python_text(name)));
}

std::unique_ptr<ArrowTable> PythonHost::take_table(const std::string& name) {
  const WithGil gil;
  const nb::object table = call_.attr("tables").attr("get")(python_text(name));
  return table.is_none() ? nullptr : table_of(name, table);
}

std::unique_ptr<ByteSource> PythonHost::take_bytes(const std::string& name) {
  const WithGil gil;
  const nb::object more = call_.attr("texts").attr("get")(python_text(name));
  return more.is_none() ? nullptr : std::make_unique<PythonBytes>(more);
}

void PythonHost::log(Level level, const std::string& message) {
  const WithGil gil;
  call_.attr("log")(static_cast<int>(level), python_text(message));
}

void PythonHost::progress(std::string_view task, std::uint64_t done, std::uint64_t total) {
  if (!is_time_for_python(last_progress_)) return;
  heed_signals();
  const WithGil gil;
  call_.attr("progress")(python_text(task), done, total);
}

void PythonHost::reject(const std::string& input, std::uint64_t line, const Rejection& rejection) {
  const WithGil gil;
  call_.attr("reject")(python_text(input), line, python_text(name_of(rejection.cause)), python_text(rejection.message));
}

void PythonHost::finish_reading() {
  const WithGil gil;
  call_.attr("finish_reading")();
}

}  // namespace freshet::python
