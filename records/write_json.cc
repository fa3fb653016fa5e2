#include <rapidjson/filewritestream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <charconv>
#include <cmath>

#include "records/result_file.h"
#include "records/schema.h"

namespace stw::lab {
namespace {

using json::kIsA;

// RapidJSON would copy or refuse bytes that are not UTF-8, and users' text may hold any.
std::string as_utf8(std::string_view text) {
  std::string repaired;
  while (!text.empty()) {
    rapidjson::MemoryStream bytes(text.data(), text.size());
    unsigned code = 0;
    const bool valid = rapidjson::UTF8<>::Decode(bytes, &code);
    repaired += valid ? text.substr(0, bytes.Tell()) : "\uFFFD";
    text.remove_prefix(valid ? bytes.Tell() : 1);
  }
  return repaired;
}

void write_string(auto& writer, std::string_view text) {
  const std::string repaired = as_utf8(text);
  writer.String(repaired.data(), static_cast<rapidjson::SizeType>(repaired.size()));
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

// Writes one JSON value, from the records of schema.h.
class Encoder {
 public:
  // The field at the address `omitted` is left out.
  Encoder(rapidjson::FileWriteStream& stream, const void* omitted)
      : stream_(stream), writer_(stream), omitted_(omitted) {}

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      writer_.Bool(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      put_real(value);
    } else if constexpr (std::is_unsigned_v<T>) {
      writer_.Uint64(value);
    } else if constexpr (std::is_integral_v<T>) {
      writer_.Int64(value);
    } else if constexpr (std::is_enum_v<T>) {
      write_string(writer_, name_of(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      write_string(writer_, value);
    } else if constexpr (kIsA<T, std::variant>) {
      std::visit([this](const auto& held) { this->put(held); }, value);
    } else if constexpr (kIsA<T, std::optional>) {
      put_optional(value);
    } else if constexpr (kIsA<T, std::vector>) {
      put_list(value);
    } else {
      put_object(value);
    }
  }

 private:
  template <class T>
  void put_optional(const std::optional<T>& value) {
    if (value) {
      put(*value);
    } else {
      writer_.Null();
    }
  }

  // Writer::Double would add ".0" to the whole numbers that most metrics are.
  void put_real(double value) {
    if (!std::isfinite(value)) {
      writer_.Null();
      return;
    }
    std::array<char, 32> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
    writer_.RawValue(digits.data(), end - digits.data(), rapidjson::kNumberType);
  }

  // Each record of a list gets a line of its own, unless it is part of a stop.
  template <class T>
  void put_list(const std::vector<T>& list) {
    constexpr bool kOnOneLine = std::is_same_v<T, std::string> || std::is_same_v<T, Frame> ||
                                std::is_same_v<T, ProcessorRecord> || std::is_same_v<T, Spell>;
    writer_.StartArray();
    for (const T& element : list) {
      if constexpr (kOnOneLine) {
        put(element);
      } else {
        put_on_new_line(element);
      }
    }
    writer_.EndArray();
  }

  // The writer has no call for white space. It is given the line break as if that were the
  // element, so that the comma comes first, and a second writer then adds the element itself.
  template <class T>
  void put_on_new_line(const T& element) {
    constexpr std::string_view kLineBreak = "\n ";
    writer_.RawValue(kLineBreak.data(), kLineBreak.size(), rapidjson::kObjectType);
    Encoder(stream_, omitted_).put(element);
  }

  template <class T>
  void put_object(const T& object) {
    writer_.StartObject();
    if constexpr (kIsA<T, std::map>) {
      for (const auto& [key, value] : object) {
        write_string(writer_, key);
        put(value);
      }
    } else {
      json::fields(object, [&](const char* key, const auto& value, json::Presence presence) {
        if (presence == json::kNever || &value == omitted_) return;
        if (presence == json::kIfSet && !is_set(value)) return;
        writer_.Key(key);
        put(value);
      });
    }
    writer_.EndObject();
  }

  rapidjson::FileWriteStream& stream_;
  rapidjson::Writer<rapidjson::FileWriteStream> writer_;
  const void* omitted_;
};

template <class T>
void write_value(std::FILE* file, const T& value, const void* omitted = nullptr) {
  std::array<char, 4096> buffer{};
  rapidjson::FileWriteStream stream(file, buffer.data(), buffer.size());
  Encoder(stream, omitted).put(value);
  stream.Flush();
}

}  // namespace

ResultWriter::ResultWriter(std::FILE* file, Values context)
    : file_(file), context_(std::move(context)) {
  std::fprintf(file_, "{\"format\":%d,\n\"context\":", json::kFormat);
  write_value(file_, context_);
  std::fputs(",\n\"runs\":[", file_);
}

void ResultWriter::add(const RunRecord& run) {
  std::fputs(std::exchange(empty_, false) ? "\n" : ",\n", file_);
  write_value(file_, run, run.context == context_ ? &run.context : nullptr);
}

void ResultWriter::finish() { std::fputs("\n]}\n", file_); }

void write_declarations(std::FILE* file, const Declarations& declared) {
  write_value(file, declared);
}

std::string json_string(std::string_view text) {
  rapidjson::StringBuffer quoted;
  rapidjson::Writer<rapidjson::StringBuffer> writer(quoted);
  write_string(writer, text);
  return quoted.GetString();
}

}  // namespace stw::lab
