#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "records/binding.h"
#include "records/result_file.h"

namespace stw::lab {
namespace {

using json::Mismatch;
using json::Slot;
using json::Token;

constexpr std::size_t kMaxNesting = 64;
constexpr std::int64_t kMaxFileGiB = 32;

// A file that may be a pipe, read a piece at a time. A NUL follows each piece.
class Pieces {
 public:
  explicit Pieces(std::FILE* file) : file_(file) {}

  // Empty at the end of the file.
  __attribute__((noinline)) std::string_view next() {
    line_ = line_at(buffer_.data() + size_);
    size_ = std::fread(buffer_.data(), 1, buffer_.size() - 1, file_);
    buffer_[size_] = '\0';
    return {buffer_.data(), size_};
  }

  // `position` lies in the latest piece.
  std::int64_t line_at(const char* position) const {
    const std::string_view before(buffer_.data(), position);
    std::int64_t line = line_;
    for (auto at = before.find('\n'); at != before.npos; at = before.find('\n', at + 1)) ++line;
    return line;
  }

 private:
  std::FILE* file_;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
  std::size_t size_ = 0;
  std::int64_t line_ = 1;
};

// RapidJSON's input stream.
class Source {
 public:
  using Ch = char;

  explicit Source(Pieces& pieces) : pieces_(&pieces) {
    refill();
    if (std::string_view(next_, end_).starts_with("\xEF\xBB\xBF")) next_ += 3;
    if (next_ == end_) refill();
  }

  char Peek() const { return *next_; }
  __attribute__((always_inline)) char Take() {
    const char taken = *next_;
    if (++next_ >= end_) [[unlikely]]
      refill();
    return taken;
  }
  std::size_t Tell() const { return 0; }
  // Named by the parser's in-place mode, which we do not use.
  char* PutBegin() { return nullptr; }
  void Put(char) {}
  std::size_t PutEnd(char*) { return 0; }

  std::int64_t line() const { return pieces_->line_at(next_); }
  bool at_end() const { return next_ == end_; }

 private:
  __attribute__((always_inline)) void refill() {
    const std::string_view piece = pieces_->next();
    next_ = piece.data();
    end_ = next_ + piece.size();
  }

  Pieces* pieces_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace
}  // namespace stw::lab

// The parser may work on a copy of a Source, which can then stay in registers.
template <>
struct rapidjson::StreamTraits<stw::lab::Source> {
  static constexpr int copyOptimization = 1;
};

namespace stw::lab {
namespace {

// Told of each finished element, by the address of its list.
using ElementHook = std::function<void(const void* list)>;

class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  Handler(Slot root, const ElementHook& on_element) : next_(root), on_element_(on_element) {}

  bool Null() { return scalar(Token::kNull, {}); }
  bool Bool(bool value) { return scalar(Token::kBool, value ? "true" : "false"); }
  bool RawNumber(const char* text, unsigned size, bool) {
    return scalar(Token::kNumber, {text, size});
  }
  bool String(const char* text, unsigned size, bool) {
    return scalar(Token::kString, {text, size});
  }
  bool StartObject() { return open(Token::kObject); }
  bool StartArray() { return open(Token::kArray); }
  bool EndObject(unsigned) { return close(); }
  bool EndArray(unsigned) { return close(); }
  bool Key(const char* text, unsigned size, bool) {
    find_child({text, size});
    return true;
  }

  std::string_view key() const { return next_.key; }

 private:
  struct Open {
    Slot slot;
    bool is_array = false;
    std::uint64_t seen = 0;
  };

  void find_child(std::string_view key) {
    Open& parent = open_.back();
    next_ = {};
    if (parent.slot.binding == nullptr) return;
    next_ = parent.slot.binding->child(parent.slot.target, key, parent.seen);
  }

  Slot take(Token token, std::string_view text) {
    if (!open_.empty() && open_.back().is_array) find_child({});
    if (next_.binding == nullptr || (token == Token::kNull && next_.nullable)) return {};
    return next_.binding->take(next_.target, token, text);
  }

  bool scalar(Token token, std::string_view text) {
    take(token, text);
    return true;
  }

  bool open(Token token) {
    if (open_.size() == kMaxNesting) {
      throw Mismatch("nested deeper than the limit of " + std::to_string(kMaxNesting));
    }
    const Slot slot = take(token, {});
    open_.push_back({slot, token == Token::kArray});
    return true;
  }

  bool close() {
    const Open closed = open_.back();
    open_.pop_back();
    next_ = {};
    if (closed.slot.binding == nullptr) return true;
    closed.slot.binding->close(closed.slot.target, closed.seen);
    if (!open_.empty() && open_.back().is_array) on_element_(open_.back().slot.target);
    return true;
  }

  Slot next_;
  std::vector<Open> open_;
  const ElementHook& on_element_;
};

void parse(std::FILE* file, const std::string& name, Slot root, const ElementHook& on_element) {
  struct stat status{};
  if (fstat(fileno(file), &status) == 0 && status.st_size > kMaxFileGiB << 30) {
    throw BadInput(name + ": larger than the limit of " + std::to_string(kMaxFileGiB) + "GiB");
  }

  Pieces pieces(file);
  Source source(pieces);
  Handler handler(root, on_element);
  std::string problem;
  try {
    constexpr unsigned kFlags = rapidjson::kParseNumbersAsStringsFlag;
    const rapidjson::ParseResult parsed = rapidjson::Reader().Parse<kFlags>(source, handler);
    if (std::ferror(file)) throw BadInput(name + ": " + std::strerror(errno));
    if (!parsed.IsError() && source.at_end()) return;
    if (parsed.Code() == rapidjson::kParseErrorDocumentEmpty && source.at_end()) {
      problem = "the file is empty";
    } else if (source.at_end()) {
      problem = "the file is truncated: it ends in the middle of its JSON";
    } else {
      problem = std::string("not JSON in UTF-8: ") +
                (parsed.IsError() ? rapidjson::GetParseError_En(parsed.Code()) : "A NUL byte.");
    }
  } catch (const Mismatch& mismatch) {
    if (!handler.key().empty()) problem = json_string(handler.key()) + ": ";
    problem += mismatch.what();
  }
  throw BadInput(name + ":" + std::to_string(source.line()) + ": " + problem);
}

void check_requests(const RunRecord& run, std::size_t stops) {
  for (const Request& request : run.requests) {
    if (request.stop < stops) continue;
    throw Mismatch("a request names stop " + std::to_string(request.stop) + " of a run that has " +
                   std::to_string(stops));
  }
}

}  // namespace

Values read_results(std::FILE* file, const std::string& name, const RunVisitor& visitor) {
  json::ResultFile results;
  std::size_t visited_stops = 0;  // of the run that is being read
  parse(file, name, json::slot_for(results), [&](const void* list) {
    RunRecord& run = results.runs.back();
    if (list == &run.stops && visitor.on_stop) {
      visitor.on_stop(std::move(run.stops.back()));
      run.stops.pop_back();
      ++visited_stops;
    } else if (list == &results.runs) {
      check_requests(run, run.stops.size() + std::exchange(visited_stops, 0));
      if (run.context.empty()) run.context = results.context;
      visitor.on_run(std::move(run));
      results.runs.pop_back();
    }
  });
  return results.context;
}

Declarations read_declarations(std::FILE* file, const std::string& name) {
  Declarations declared;
  parse(file, name, json::slot_for(declared), [](const void*) {});
  return declared;
}

}  // namespace stw::lab
