#include "lab/report/page.h"

#include "lab/output/holdouts.h"
#include "lab/output/summary.h"
#include "lab/report/assets.h"
#include "lab/report/prose.h"
#include "lab/report/stop_data.h"

namespace stw::lab {
namespace {

constexpr const char* kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Stop-the-world pauses</title>
)";

// stop_browser.js fills this in, and reveals it.
constexpr const char* kStopBrowser = R"(<h2 id="over-time">Stops over time</h2>
<noscript><p>This part of the page needs JavaScript.</p></noscript>
<div id="stop-browser" hidden>
<p><select id="stop-run" aria-label="Run"></select>
<select id="stop-measure" aria-label="Measure"><option value="pause">pause</option>
<option value="ttsp">time-to-safepoint</option></select></p>
<p class="lead"><span id="stop-legend"></span>Click a stop to see it, or drag across to zoom.</p>
<canvas id="stop-canvas" tabindex="0" aria-label="The stops of the run over time"></canvas>
<p><button id="stop-previous">Previous</button> <button id="stop-next">Next</button>
<button id="stop-longest">Longest</button> <button id="stop-all">Whole run</button>
<small id="stop-note"></small></p>
<div id="stop-details" aria-live="polite"></div>
</div>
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

std::string heading_html(const Dataset& dataset) {
  std::size_t runs = 0;
  std::size_t stops = 0;
  for (const Cell* cell : dataset.cells()) runs += cell->runs.size();
  for (const Row& row : dataset.rows())
    stops += static_cast<std::size_t>(row.series().totals.stops);
  const std::string where = dataset.machines().size() == 1
                                ? machine_summary(dataset.machines().begin()->second)
                                : count_of(dataset.machines().size(), "machine") + ", kept apart";
  return "<h1>Stop-the-world pauses</h1>\n" +
         element("p class=\"lead\"", fmt::format("{} in {} of {}, on {}.", count_of(stops, "stop"),
                                                 count_of(runs, "run"),
                                                 count_of(dataset.cells().size(), "cell"), where));
}

std::string findings_html(const Figures& figures) {
  std::string html = "<h2 id=\"findings\">Findings</h2>\n<ul class=\"findings\">\n";
  for (const std::string& finding : findings(figures)) html += element("li", printable(finding));
  html += "</ul>\n" +
          element("p class=\"lead\"",
                  "These compare medians over runs, and claim a difference only where two 95% "
                  "intervals lie apart. Each kind of comparison shows its three largest, with no "
                  "correction for their number; the figures and the tables have the rest.");
  for (const std::string& fault : faults(figures.dataset())) {
    html += element("pre class=\"fault\"", fault);
  }
  return html;
}

std::string primer_html(const Dataset& dataset) {
  std::string html = "<h2 id=\"primer\">What is being measured</h2>\n";
  for (const std::string& paragraph : introduction()) html += element("p", paragraph);
  html += "<dl>\n";
  for (const Term& term : mechanisms_shown(dataset)) {
    html += element("dt", term.name) + element("dd", term.meaning);
  }
  return html + "</dl>\n";
}

std::string contents_html(const Figures& figures, bool has_stops) {
  std::string html = "<nav class=\"lead\">";
  for (const Figure& figure : figures.all()) {
    html += element("a href=\"#" + figure.name + "\"", figure.title);
  }
  if (has_stops) html += "<a href=\"#over-time\">Stops over time</a>\n";
  return html +
         "<a href=\"#table\">Table</a>\n<a href=\"#method\">Machine and settings</a></nav>\n";
}

std::string stop_browser_html(const Dataset& dataset, const std::vector<ShownRun>& runs,
                              std::size_t runs_with_stops) {
  if (runs.empty()) return "";
  std::string html = kStopBrowser;
  if (runs.size() < runs_with_stops) {
    html +=
        element("p class=\"lead\"",
                fmt::format("Of {} runs with stops, the menu has {}, chosen for their long pauses.",
                            runs_with_stops, runs.size()));
  }
  return html + fmt::format(
                    "<script id=\"stop-data\" type=\"application/json\">{}</script>\n"
                    "<script>\n{}</script>\n",
                    stop_data(dataset, runs), kStopBrowserScript);
}

}  // namespace

std::string report_page(const Figures& figures, Histories& histories, const fs::path& directory) {
  const Dataset& dataset = figures.dataset();
  const std::vector<ShownRun> runs = histories.finish();
  std::string html = fmt::format("{}<style>\n{}</style>\n", kHead, kPageStyle) +
                     heading_html(dataset) + findings_html(figures) + primer_html(dataset) +
                     contents_html(figures, !runs.empty());
  for (const Figure& figure : figures.all()) {
    html += figure_html(figure, directory);
    if (figure.name == "holdouts") html += holdouts_html(dataset);
  }
  html += stop_browser_html(dataset, runs, histories.runs_with_stops());

  html += "<h2 id=\"table\">Table</h2>\n" + stops_table(dataset).html();
  for (const Table& table : {metrics_table(dataset), cost_table(dataset)}) {
    if (!table.empty()) html += table.html();
  }
  html += "<ul class=\"notes\">\n";
  for (const std::string& note : caveats(dataset)) html += element("li", note);
  html += "</ul>\n<h2 id=\"method\">Machine and settings</h2>\n";
  return html + machines_html(dataset) + settings_html(dataset) + "</html>\n";
}

}  // namespace stw::lab
