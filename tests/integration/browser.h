#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "connectors/formats/list_json.h"
#include "tests/support/http_client.h"
#include "tests/support/process.h"

namespace freshet::testing {

// Headless Chromium, driven through the WebDriver protocol.
class Browser {
 public:
  Browser() {
    const Outcome install = Process({FRESHET_SOURCE_DIR "/scripts/install-packages", "chromium", "chromium-driver"})
                                .wait(std::chrono::minutes(10));
    if (install.status != 0) throw std::runtime_error(install.err);
    const Process& driver = driver_.emplace(Words{"chromedriver", "--port=0"});
    const std::string started = "started successfully on port ";
    if (!eventually([&] { return driver.out().find(started) != std::string::npos; }))
      throw std::runtime_error(driver.out() + driver.err());
    port_ = std::stoi(driver.out().substr(driver.out().find(started) + started.size()));

    boost::json::array flags = {"--headless",
                                "--disable-gpu",
                                "--disable-quic",
                                "--no-first-run",
                                "--disable-sync",
                                "--disable-background-networking",
                                "--disable-component-update",
                                "--disable-dev-shm-usage",
                                "--window-size=1280,1000"};
    if (geteuid() == 0) flags.emplace_back("--no-sandbox");  // It will not start as root otherwise.
    boost::json::object wanted;
    wanted["goog:chromeOptions"].emplace_object()["args"] = flags;
    wanted["goog:loggingPrefs"].emplace_object()["browser"] = "SEVERE";
    boost::json::object request;
    request["capabilities"].emplace_object()["alwaysMatch"] = wanted;
    session_ += "/" + std::string(command("", request).at("sessionId").as_string());
  }

  ~Browser() {
    HttpClient client(port_);
    client.request("DELETE", session_);
    client.receive();
  }

  void open(const std::string& url) { command("/url", {{"url", url}}); }
  void back() { command("/back", {}); }
  void reload() { command("/refresh", {}); }
  // The page may replace the element between finding and clicking it.
  void click(const std::string& selector) {
    const auto is_clicked = [&] {
      return http_post(port_, session_ + element(selector) + "/click", "{}").status == 200;
    };
    if (!eventually(is_clicked)) throw std::runtime_error("cannot click " + selector);
  }
  // Twice at the place where the element is now, whatever has moved there meanwhile.
  void click_twice(const std::string& selector, int pause_milliseconds) {
    const std::string press = R"({"type":"pointerDown","button":0},{"type":"pointerUp","button":0})";
    const std::string actions = fmt::format(
        R"({{"actions":[{{"type":"pointer","id":"mouse","actions":[{{"type":"pointerMove","x":0,"y":0,"origin":{0}}},)"
        R"({1},{{"type":"pause","duration":{2}}},{1}]}}]}})",
        boost::json::serialize(find(selector)), press, pause_milliseconds);
    command("/actions", boost::json::parse(actions).as_object());
  }
  // A window cannot be as narrow as a phone.
  void set_width(int pixels) {
    command("/goog/cdp/execute",
            {{"cmd", "Emulation.setDeviceMetricsOverride"},
             {"params", {{"width", pixels}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", false}}}});
  }
  void clear(const std::string& selector) { command(element(selector) + "/clear", {}); }
  void type(const std::string& selector, const std::string& text) {
    command(element(selector) + "/value", {{"text", text}});
  }

  // The value of a JavaScript expression, as a string. In it, `$` finds an element by a selector.
  std::string evaluate(const std::string& expression) {
    const boost::json::object script = {
        {"script", "const $ = (one) => document.querySelector(one); return String(" + expression + ")"},
        {"args", boost::json::array()}};
    return std::string(command("/execute/sync", script).as_string());
  }

  ::testing::AssertionResult comes_to_hold(const std::string& condition) {
    if (eventually([&] { return evaluate(condition) == "true"; })) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "the page shows: " << evaluate("document.body.innerText");
  }
  ::testing::AssertionResult comes_to_show(const std::string& selector, const std::string& text) {
    return comes_to_hold(fmt::format("$('{}')?.innerText.includes({})", selector, json_string(text)));
  }

  ::testing::AssertionResult comes_into_view(const std::string& selector) {
    return comes_to_hold(fmt::format(
        "((box) => box?.height > 0 && box.top >= -1 && box.bottom <= innerHeight)($('{}')?.getBoundingClientRect())",
        selector));
  }

  // Exceptions, failed requests and breaches of the content security policy since the last call, as a JSON array.
  std::string errors() { return boost::json::serialize(command("/se/log", {{"type", "browser"}})); }

 private:
  boost::json::value command(const std::string& path, const boost::json::object& body) {
    const HttpAnswer answer = http_post(port_, session_ + path, boost::json::serialize(body));
    if (answer.status != 200) throw std::runtime_error(path + ": " + answer.body);
    return boost::json::parse(answer.body).at("value");
  }

  boost::json::value find(const std::string& selector) {
    return command("/element", {{"using", "css selector"}, {"value", selector}});
  }
  std::string element(const std::string& selector) {
    return "/element/" + std::string(find(selector).as_object().begin()->value().as_string());
  }

  std::optional<Process> driver_;
  int port_ = 0;
  std::string session_ = "/session";
};

}  // namespace freshet::testing
