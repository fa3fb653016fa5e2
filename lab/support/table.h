#pragma once

#include <functional>

#include "lab/support/text.h"

namespace stw::lab {

enum class Align : std::uint8_t { kLeft, kRight };

struct Column {
  std::string title;
  Align align;
  Strings cells;
};

// Built a column at a time. Cells hold plain text, which each rendering escapes.
class Table {
 public:
  // A column that would be empty in every row is left out.
  template <class Rows, class Cell>
  void add(std::string title, Align align, const Rows& rows, Cell&& cell) {
    Column column{std::move(title), align, {}};
    bool used = false;
    for (const auto& row : rows) {
      column.cells.emplace_back(cell(row));
      used = used || !column.cells.back().empty();
    }
    if (used) columns_.push_back(std::move(column));
  }

  bool empty() const { return columns_.empty(); }
  std::string text() const;
  std::string markdown() const;
  std::string html() const;

 private:
  using CellFormat = std::function<std::string(std::size_t column, const std::string& text)>;
  std::string header(const CellFormat& format) const;
  Strings rows(const CellFormat& format) const;

  std::vector<Column> columns_;
};

std::string escape_html(std::string_view text);
std::string escape_markdown(std::string_view text);

}  // namespace stw::lab
