#include "lab/report/page.h"

#include "lab/output/holdouts.h"
#include "lab/output/summary.h"
#include "lab/support/units.h"

namespace stw::lab {
namespace {

constexpr const char* kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Stop-the-world pauses</title>
<style>
body { font: 15px/1.5 Arial, sans-serif; color: #222; background: #fff;
       max-width: 1180px; margin: 2.5rem auto; padding: 0 1.5rem; }
h1 { font-size: 1.8rem; margin: 0 0 .3rem; }
h2 { font-size: 1.2rem; margin: 2.6rem 0 .7rem; padding-bottom: .2rem; border-bottom: 1px solid #ddd; }
p, figure, ol, ul, pre { max-width: 900px; }
a { color: #0060a0; text-decoration: none; }
nav a { margin-right: 1.2em; white-space: nowrap; display: inline-block; }
figure { margin: 0; break-inside: avoid; }
svg { max-width: 100%; height: auto; }
figcaption, .notes, .lead, small { color: #555; font-size: .9rem; }
.notes { list-style: none; padding: 0; }
.scroll { overflow-x: auto; margin-bottom: 1rem; }
table { border-collapse: collapse; font-size: .85rem; font-variant-numeric: tabular-nums;
        border-top: 2px solid #222; border-bottom: 2px solid #222; }
th, td { padding: .2rem .6rem; text-align: left; }
th { border-bottom: 1px solid #222; vertical-align: bottom; }
td { white-space: nowrap; }
tbody tr:nth-child(even) { background: #f5f5f5; }
.number { text-align: right; }
ol li { margin-bottom: .9rem; }
pre { background: #f5f5f5; padding: .4rem .7rem; margin: .3rem 0; overflow-x: auto; font-size: .85rem; }
.fault { border-left: 4px solid #d55e00; white-space: pre-wrap; }
summary { cursor: pointer; color: #555; font-size: .9rem; }
</style>
)";

std::string element(std::string_view opening, std::string_view text) {
  if (text.empty()) return "";
  Strings lines = split(text, '\n');
  for (std::string& line : lines) line = escape_html(line);
  return fmt::format("<{}>{}</{}>\n", opening, join(lines, "\n"), split(opening, ' ').front());
}

std::string figure_html(const Figure& figure, const fs::path& directory) {
  const std::string svg = read_file(directory / (figure.name + ".svg")).value_or("");
  const std::size_t start = svg.find("<svg");
  if (start == std::string::npos || !trim(svg).ends_with("</svg>")) {
    throw std::runtime_error("gnuplot left " + figure.name + ".svg unfinished; is the disk full?");
  }
  return fmt::format(
      "<h2 id=\"{0}\">{1}</h2>\n<figure>\n{2}<figcaption>{3}<br><a href=\"{0}.svg\">SVG</a> · "
      "<a href=\"{0}.pdf\">PDF</a> · <a href=\"{0}.gp\">gnuplot</a></figcaption>\n</figure>\n",
      figure.name, escape_html(figure.title),
      replace_all(svg.substr(start), "<title>Gnuplot</title>", ""), escape_html(figure.caption));
}

std::string holdouts_html(const Dataset& dataset) {
  std::string html;
  for (const RankedLoop& ranked : rank_loops(dataset, kReportedPlaces)) {
    const Holdout& holdout = ranked.loop.main().holdout;
    html += "<li>" + element("b", describe_holdout(holdout)) +
            element("div", describe_waiting(ranked)) +
            element("pre", join(describe_lines(ranked.loop), "\n")) +
            element("div", describe_signals(ranked.loop)) + element("small", ranked.advice);
    if (!holdout.stack.empty()) {
      html += "<details><summary>Stack</summary>" +
              element("pre", join(describe_stack(holdout, 64), "\n")) + "</details>";
    }
    html += "</li>\n";
  }
  return html.empty() ? "" : "<ol>\n" + html + "</ol>\n";
}

std::string machines_html(const Dataset& dataset) {
  std::set<std::string> keys;
  for (const auto& [name, context] : dataset.machines()) {
    for (const auto& [key, value] : context) keys.insert(key);
  }
  keys.erase("machine");
  Table table;
  table.add("", Align::kLeft, keys,
            [](const std::string& key) { return Dimension{Aspect::kSetting, key}.name(); });
  for (const auto& machine : dataset.machines()) {
    table.add(machine.first, Align::kLeft, keys, [&](const std::string& key) {
      const auto found = machine.second.find(key);
      if (found == machine.second.end()) return std::string();
      const std::optional<double> number = as_number(found->second);
      return number ? format_measure(key, *number) : format_value(found->second);
    });
  }
  return table.empty() ? "" : table.html();
}

// What the tables do not show: all that is the same throughout a workload.
std::string settings_html(const Dataset& dataset) {
  std::set<std::string> seen;
  std::string html;
  for (const Cell* cell : dataset.cells()) {
    if (!seen.insert(cell->first().workload).second) continue;
    Strings constants;
    for (const auto& [dimension, value] : cell->identity) {
      const bool unset = value == Value(false) || value == Value(std::string());
      if (dimension == kWorkload || dimension == kMachine || dataset.varies(dimension, *cell) ||
          (unset && dimension.aspect != Aspect::kParam)) {
        continue;
      }
      constants.push_back(dimension.describe(value));
    }
    html +=
        "<li>" + element("b", cell->first().workload) + escape_html(join(constants)) + "</li>\n";
  }
  return "<ul class=\"notes\">\n" + html + "</ul>\n";
}

std::string heading_html(const Figures& figures) {
  const Dataset& dataset = figures.dataset();
  std::size_t runs = 0;
  std::size_t stops = 0;
  for (const Cell* cell : dataset.cells()) runs += cell->runs.size();
  for (const Row& row : dataset.rows())
    stops += static_cast<std::size_t>(row.series().totals.stops);
  const std::string where = dataset.machines().size() == 1
                                ? machine_summary(dataset.machines().begin()->second)
                                : count_of(dataset.machines().size(), "machine") + ", kept apart";
  std::string html =
      "<h1>Stop-the-world pauses</h1>\n" +
      element("p class=\"lead\"",
              fmt::format("{} in {} of {}, on {}.", count_of(stops, "stop"), count_of(runs, "run"),
                          count_of(dataset.cells().size(), "cell"), where));
  html += "<nav class=\"lead\">";
  for (const Figure& figure : figures.all()) {
    html += element("a href=\"#" + figure.name + "\"", figure.title);
  }
  html += "<a href=\"#table\">Table</a>\n<a href=\"#method\">Machine and settings</a></nav>\n";
  for (const std::string& fault : faults(dataset)) html += element("pre class=\"fault\"", fault);
  return html;
}

}  // namespace

std::string report_page(const Figures& figures, const fs::path& directory) {
  const Dataset& dataset = figures.dataset();
  std::string html = kHead + heading_html(figures);
  for (const Figure& figure : figures.all()) {
    html += figure_html(figure, directory);
    if (figure.name == "holdouts") html += holdouts_html(dataset);
  }

  html += "<h2 id=\"table\">Table</h2>\n" + stops_table(dataset).html();
  if (const Table metrics = metrics_table(dataset); !metrics.empty()) html += metrics.html();
  html += "<ul class=\"notes\">\n";
  for (const std::string& note : caveats(dataset)) html += element("li", note);
  html += "</ul>\n<h2 id=\"method\">Machine and settings</h2>\n";
  return html + machines_html(dataset) + settings_html(dataset) + "</html>\n";
}

}  // namespace stw::lab
