#include "lab/support/table.h"

#include <algorithm>

namespace stw::lab {

std::string Table::header(const CellFormat& format) const {
  std::string line;
  for (std::size_t i = 0; i < columns_.size(); ++i) line += format(i, columns_[i].title);
  return line;
}

Strings Table::rows(const CellFormat& format) const {
  Strings lines(empty() ? 0 : columns_.front().cells.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    for (std::size_t row = 0; row < lines.size(); ++row) {
      lines[row] += format(i, columns_[i].cells[row]);
    }
  }
  return lines;
}

std::string Table::text() const {
  std::vector<std::size_t> widths;
  for (const Column& column : columns_) {
    std::size_t& width = widths.emplace_back(display_width(column.title));
    for (const std::string& cell : column.cells) width = std::max(width, display_width(cell));
  }
  const auto pad = [&](std::size_t i, const std::string& cell) {
    const std::string spaces(widths[i] - display_width(cell), ' ');
    return printable(columns_[i].align == Align::kLeft ? cell + spaces : spaces + cell) + "  ";
  };
  Strings lines = rows(pad);
  lines.insert(lines.begin(), header(pad));
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return join(lines, "\n") + "\n";
}

std::string Table::markdown() const {
  const auto cell = [](std::size_t, const std::string& text) {
    return "| " + escape_markdown(text) + " ";
  };
  const auto rule = [&](std::size_t i, const std::string&) {
    return columns_[i].align == Align::kLeft ? "|---" : "|--:";
  };
  return header(cell) + "|\n" + header(rule) + "|\n" + join(rows(cell), "|\n") + "|\n";
}

std::string Table::html() const {
  const auto tagged = [&](const char* tag) {
    return [&, tag](std::size_t i, const std::string& text) {
      const char* style = columns_[i].align == Align::kRight ? " class=\"number\"" : "";
      return fmt::format("<{0}{1}>{2}</{0}>", tag, style, escape_html(text));
    };
  };
  return fmt::format(
      "<div class=\"scroll\"><table>\n<thead><tr>{}</tr></thead>\n<tbody>\n<tr>{}</tr>\n"
      "</tbody></table></div>\n",
      header(tagged("th")), join(rows(tagged("td")), "</tr>\n<tr>"));
}

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("\\`*_[]<|&~").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace stw::lab
