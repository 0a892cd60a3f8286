#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <future>

#include "app/command_line.h"
#include "app/commands/evaluate.h"
#include "app/report/earnings.h"
#include "engine/base/errors.h"
#include "python/src/forks.h"
#include "python/src/session.h"

namespace freshet::python {
namespace {

// Owns a session. A child of `fork` leaves it alone, since ending it would wait for threads that the child lacks, and
// delete the parent's files.
struct SessionHandle {
  SessionHandle(nb::handle call, const Flags& flags, bool read_only) {
    before_opening_a_state(!read_only);
    const PythonHost host(call);
    session = std::make_unique<Session>(flags, read_only);
  }
  SessionHandle(const SessionHandle&) = delete;
  ~SessionHandle() {
    if (getpid() != process) std::ignore = session.release();
  }

  const pid_t process = getpid();
  std::unique_ptr<Session> session;
};

// The comparison runs on other threads, while this one, which alone gets the signals, waits for either.
evaluation::Report compare_until_interrupted(const evaluation::EvaluationJob& job, PythonHost& host) {
  std::atomic<bool> is_interrupted = false;
  std::future<evaluation::Report> report = std::async(std::launch::async, [&] {
    return job.compare([&](std::string_view task, std::uint64_t done, std::uint64_t total) {
      if (is_interrupted) throw FatalError("interrupted");
      host.progress(task, done, total);
    });
  });
  try {
    while (report.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) heed_signals();
  } catch (...) {
    is_interrupted = true;
    throw;
  }
  return report.get();
}

std::vector<std::string> evaluate(nb::handle call, const Flags& flags) {
  before_opening_a_state(/*writes=*/true);
  PythonHost host(call);
  const Arguments arguments = arguments_from(flags);
  const evaluation::EvaluationJob job(arguments);
  host.finish_reading();
  const evaluation::Report report = compare_until_interrupted(job, host);
  return {report_as_json(report), report_as_text(report), report_as_html(report)};
}

// Needs the GIL.
nb::tuple vectors_of(SessionHandle& self, bool of_users) {
  Vectors found;
  {
    const WithoutGil without_gil;
    found = self.session->vectors(of_users ? Axis::kUser : Axis::kItem);
  }
  return nb::make_tuple(found.ids, nb::bytearray(found.numbers.data(), found.numbers.size() * sizeof(float)));
}

// Needs the GIL.
int run_command(const std::vector<nb::bytes>& words) {
  std::vector<std::string> texts;
  texts.reserve(words.size());
  for (const nb::bytes& word : words) texts.emplace_back(word.c_str(), word.size());
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  const WithoutGil without_gil;
  return run_command_line(static_cast<int>(texts.size()), pointers.data());
}

std::unique_ptr<ArrowTable> open_parquet_in_python(const std::string& path) {
  const WithGil gil;
  try {
    const nb::object opened =
        nb::module_::import_("freshet._parquet").attr("open_parquet")(nb::bytes(path.data(), path.size()));
    return table_of(path, opened[0], nb::cast<std::uint64_t>(opened[1]));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    throw FatalError("cannot read " + path + ": " + nb::cast<std::string>(nb::str(error.value())));
  }
}

void raise_in_python(const std::exception_ptr& thrown, void* fatal_error) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    PyErr_SetObject(PyExc_ValueError, python_text(error.what()).ptr());
  } catch (const FatalError& error) {
    PyErr_SetObject(static_cast<PyObject*>(fatal_error), python_text(error.what()).ptr());
  }
}

// A method of Session whose first parameter is the host, as a function whose second is the call.
template <class... Parameter>
auto with_host(void (Session::*method)(PythonHost&, Parameter...)) {
  return [method](SessionHandle& self, nb::handle call, Parameter... parameters) {
    PythonHost host(call);
    (*self.session.*method)(host, parameters...);
  };
}

void define_module(nb::module_& module) {
  // Whatever a program leaves open at its end is no fault of the binding's.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python, nb::module_::import_("freshet._errors").attr("EngineError").ptr());
  nb::module_::import_("os").attr("register_at_fork")(nb::arg("after_in_child") = nb::cpp_function(after_fork));
  open_parquet = open_parquet_in_python;

  const nb::call_guard<WithoutGil> without_gil;
  nb::class_<SessionHandle>(module, "Session")
      .def(nb::init<nb::handle, const Flags&, bool>(), without_gil)
      .def("replay", with_host(&Session::replay), without_gil)
      .def("recommend_many", with_host(&Session::recommend_many), without_gil)
      .def("predict", with_host(&Session::predict), without_gil)
      .def("dump", with_host(&Session::dump), without_gil)
      .def(
          "train",
          [](SessionHandle& self, nb::handle call, const Flags& flags) {
            const PythonHost host(call);
            self.session->train(flags);
          },
          without_gil)
      .def("vectors", vectors_of)
      .def(
          "recommend", [](SessionHandle& self, std::string_view json) { return self.session->recommend(json); },
          without_gil)
      .def(
          "item", [](SessionHandle& self, std::string_view id) { return self.session->item(id); }, without_gil)
      .def(
          "report",
          [](SessionHandle& self, const Flags& flags) {
            return self.session->report(Arguments{.given = flags}.count("--days", kAllDays, 0, kAllDays));
          },
          without_gil)
      .def(
          "close", [](SessionHandle& self) { self.session->close(); }, without_gil)
      .def(
          "close_if_idle", [](SessionHandle& self) { self.session->close_if_idle(); }, without_gil);
  module.def("evaluate", evaluate, without_gil);
  module.def("run_command", run_command);
  module.attr("version") = FRESHET_VERSION;
}

}  // namespace
}  // namespace freshet::python

NB_MODULE(_core, module) { freshet::python::define_module(module); }
