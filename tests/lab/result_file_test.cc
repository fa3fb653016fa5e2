#include <nlohmann/json.hpp>

#include "tests/lab/command.h"

namespace stw::lab {
namespace {

using ResultFile = CommandTest;
using nlohmann::json;

// Every later release must pass this with the fixture as it is.
TEST_F(ResultFile, Format1OpensWhole) {
  const std::string table =
      succeed("cp \"$DATA/format-1.json\" .; stwlab show format-1.json --json again.json");
  EXPECT_TRUE(mentions(table, "workloads/spin.cc"));
  const json stored = json::parse(read("format-1.json")).flatten();
  const json again = json::parse(read("again.json")).flatten();
  for (const auto& [path, value] : stored.items())
    EXPECT_EQ(again.value(path, json()), value) << path;
}

TEST_F(ResultFile, OpensAsOtherToolsSaveIt) {
  json document = json::parse(succeed("cat \"$DATA/format-1.json\""));
  for (json& run : document["runs"]) run.erase("context");
  write("a.json", document.dump());
  const std::string clean = succeed("stwlab show a.json");

  document["added_later"] = {{"deep", {1, {{"x", nullptr}}}}};
  document["runs"][0]["procs"] = document["runs"][0]["procs"].get<double>();
  const std::string context = document["context"].dump();
  document.erase("context");
  std::string text = document.dump(2);
  text.insert(text.size() - 1, ",\"context\":" + context);
  write("a.json", "\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n"));
  EXPECT_EQ(succeed("stwlab show a.json"), clean);
}

TEST_F(ResultFile, ARunInTwoFilesIsConvertedOnce) {
  write_runs("a.json", {made_run({1})});
  write_runs("b.json", {made_run({2}), made_run({1}), made_run({3})});
  succeed("stwlab show a.json b.json --json merged.json");
  std::vector<std::int64_t> times;
  for (const RunRecord& run : read_runs("merged.json")) times.push_back(run.stops.at(0).ttsp_ns);
  EXPECT_EQ(times, (std::vector<std::int64_t>{1, 2, 3}));
}

TEST_F(ResultFile, APipeIsShownButNotConverted) {
  write_runs("a.json", {made_run({1})});
  succeed("stwlab show <(cat a.json)");
  refuse("stwlab show <(cat a.json) --csv a.csv", {"save it as a file"});
}

TEST_F(ResultFile, MistakesNameTheFileTheLineAndTheCause) {
  write_runs("good.json", {made_run({5, 6})});
  const std::string good = read("good.json");
  const auto refused = [&](const std::string& text, const Strings& wanted) {
    write("bad.json", text);
    refuse("stwlab report bad.json --out out", wanted);
  };
  refused("", {"bad.json:1:", "empty"});
  refused(good.substr(0, good.size() - 20), {"bad.json:6:", "truncated"});
  refused(replace_all(good, "\"format\":1", "\"format\":2"), {"bad.json:1:", "format 2", "newer"});
  refused(replace_all(good, "\"ttsp_ns\":6", "\"ttsp_ns\":\"6\""), {":6:", "ttsp_ns", "number"});
  refused(replace_all(good, "\"ttsp_ns\":6", "\"ttsp_ns\":-6"), {":6:", "ttsp_ns", "range"});
  refused(replace_all(good, "\"ttsp_ns\":5,", ""), {":5:", "ttsp_ns", "missing"});
  refused(replace_all(good, "forced", "forsed"), {":5:", "reason", "forced, heap"});
  refused(good + good, {":8:", "not JSON"});
  refused("{\"a\":1}", {"no stwlab result file"});
  refused("{\"a\":" + std::string(100'000, '['), {"limit of 64"});
  refuse("truncate -s 33G bad.json; stwlab show bad.json", {"limit of 32GiB"});
  refuse("stwlab show missing.json", {"missing.json", "No such file"});
  EXPECT_FALSE(fs::exists(directory_ / "out"));
}

}  // namespace
}  // namespace stw::lab
