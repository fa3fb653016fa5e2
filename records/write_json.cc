#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <charconv>
#include <cmath>

#include "records/result_file.h"
#include "records/schema.h"

namespace stw::lab {
namespace {

using json::kIsA;

void append_string(std::string& out, std::string_view text) {
  out += '"';
  for (std::size_t length = 1; !text.empty(); text.remove_prefix(length)) {
    rapidjson::MemoryStream bytes(text.data(), text.size());
    unsigned code = 0;
    const bool valid = rapidjson::UTF8<>::Decode(bytes, &code);
    length = valid ? bytes.Tell() : 1;
    if (!valid) {
      out += "\uFFFD";
    } else if (code < 0x20) {
      out += code < 0x10 ? "\\u000" : "\\u001";
      out += "0123456789abcdef"[code % 16];
    } else {
      if (code == '"' || code == '\\') out += '\\';
      out += text.substr(0, length);
    }
  }
  out += '"';
}

template <class T>
bool is_set(const T& value) {
  if constexpr (kIsA<T, std::optional>) {
    return value.has_value();
  } else if constexpr (std::is_scalar_v<T>) {
    return value != T{};
  } else {
    return !value.empty();
  }
}

// Each element of a list of records starts a line, unless it is part of a stop.
class Encoder {
 public:
  explicit Encoder(std::FILE* file, const void* omitted = nullptr)
      : file_(file), omitted_(omitted) {}
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder() { flush(); }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      out_ += value ? "true" : "false";
    } else if constexpr (std::is_arithmetic_v<T>) {
      put_number(value);
    } else if constexpr (std::is_enum_v<T>) {
      append_string(out_, name_of(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      append_string(out_, value);
    } else if constexpr (kIsA<T, std::variant>) {
      std::visit([this](const auto& held) { this->put(held); }, value);
    } else if constexpr (kIsA<T, std::optional>) {
      value ? put(*value) : void(out_ += "null");
    } else if constexpr (kIsA<T, std::vector>) {
      put_list(value);
    } else {
      put_object(value);
    }
  }

 private:
  template <class T>
  void put_number(T value) {
    if (!std::isfinite(static_cast<double>(value))) return void(out_ += "null");
    std::array<char, 32> digits{};
    out_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  }

  template <class T>
  void put_list(const std::vector<T>& list) {
    constexpr bool kOnOneLine = std::is_same_v<T, std::string> || std::is_same_v<T, Frame> ||
                                std::is_same_v<T, ProcessorRecord> || std::is_same_v<T, Spell>;
    out_ += '[';
    for (const T& element : list) {
      if (&element != list.data()) out_ += ',';
      if (!kOnOneLine) out_ += "\n ";
      put(element);
      if (out_.size() > 1 << 16) flush();
    }
    out_ += ']';
  }

  template <class T>
  void put_object(const T& object) {
    bool first = true;
    const auto put_member = [&](std::string_view key, const auto& value) {
      if (!std::exchange(first, false)) out_ += ',';
      append_string(out_, key);
      out_ += ':';
      put(value);
    };
    out_ += '{';
    if constexpr (kIsA<T, std::map>) {
      for (const auto& [key, value] : object) put_member(key, value);
    } else {
      json::fields(object, [&](std::string_view key, const auto& value, json::Presence presence) {
        if (presence == json::kNever || &value == omitted_) return;
        if (presence != json::kIfSet || is_set(value)) put_member(key, value);
      });
    }
    out_ += '}';
  }

  void flush() {
    std::fwrite(out_.data(), 1, out_.size(), file_);
    out_.clear();
  }

  std::FILE* file_;
  const void* omitted_;
  std::string out_;
};

}  // namespace

ResultWriter::ResultWriter(std::FILE* file, Values context)
    : file_(file), context_(std::move(context)) {
  std::fprintf(file_, "{\"format\":%d,\n\"context\":", json::kFormat);
  Encoder(file_).put(context_);
  std::fputs(",\n\"runs\":[", file_);
}

void ResultWriter::add(const RunRecord& run) {
  std::fputs(std::exchange(empty_, false) ? "\n" : ",\n", file_);
  Encoder(file_, run.context == context_ ? &run.context : nullptr).put(run);
}

void ResultWriter::finish() { std::fputs("\n]}\n", file_); }

void write_declarations(std::FILE* file, std::vector<WorkloadInfo> workloads) {
  Encoder(file).put(json::Module{std::move(workloads)});
}

std::string json_string(std::string_view text) {
  std::string quoted;
  append_string(quoted, text);
  return quoted;
}

}  // namespace stw::lab
