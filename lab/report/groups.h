// How rows are dealt out to the panels of a figure, and to the series within a panel.
#pragma once

#include <functional>
#include <span>

#include "lab/analysis/dataset.h"

namespace stw::lab {

// A row, with the series that it belongs to.
struct Entry : Row {
  Shown shown;
};

// Rows that differ only in their series, and in whatever else was set aside.
struct Group {
  std::string label;
  std::vector<Entry> entries;
};
using Groups = std::span<const Group>;

std::vector<Row> rows_with_stops(const Dataset& dataset);
// One row for each cell that has a sound run, whatever its stops.
std::vector<Row> rows_for_cells(const Dataset& dataset);

enum class RowsOf : std::uint8_t { kStops, kStopsOrNone, kCells };

// Only the rows that `keep` accepts are taken, if it is given.
std::vector<Group> group_rows(const Dataset& dataset, RowsOf rows, const Dimension& series,
                              std::set<Dimension> aside = {},
                              const std::function<bool(const Row&)>& keep = nullptr);
// Policies and collectors come in the order of `stwlab list`, and then the user's own.
std::vector<Shown> series_in(Groups groups);
bool any_entry(Groups groups, const std::function<bool(const Entry&)>& holds);

// Every dimension that some cell has.
std::set<Dimension> dimensions_of(const Dataset& dataset);
// Null if the cell has no such dimension.
const Value* value_in(const Cell& cell, const Dimension& dimension);
// Where the cell's value comes among those of all cells, and what it is called: "signal", "10 ms".
std::map<const Cell*, Shown> steps_of(const Dataset& dataset, const Dimension& dimension);
// The dimensions that took several numbers.
std::vector<Dimension> swept_dimensions(const Dataset& dataset);
// Whatever was varied, apart from those that the figure has `taken` for its axis.
Dimension default_series(const Dataset& dataset, const std::set<Dimension>& taken);
// The words and the unit for an axis, as far as the cells of the groups agree on them.
std::string title_of(const Dimension& dimension, Groups groups);

// "chunks ms=20 under prologue".
std::string describe_cell(const Dataset& dataset, const Cell& cell);
std::string describe_row(const Dataset& dataset, const Row& row);
// Joins the first few, and counts the rest.
std::string list_of(Strings items, std::string_view separator);

}  // namespace stw::lab
