#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>

namespace stw::lab {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const {
    if (file != stdout) std::fclose(file);
  }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

// Throws BadInput.
File open_input(const fs::path& path);
// A file with no name, in memory.
File scratch_file();
// Goes back to the start of a file that another process has written. Returns false if it is empty.
bool rewind_if_written(std::FILE* file);
std::string read_rest(std::FILE* file);
// Returns nothing if the file cannot be opened.
std::optional<std::string> read_file(const fs::path& path);
void put(std::FILE* file, std::string_view text);
// Throws BadInput.
void make_directory(const fs::path& path);
// A name beside `path` that no other process picks.
fs::path temporary_beside(const fs::path& path);
// Makes users' text a file name that is safe anywhere, and not among those `taken` so far.
std::string file_name(std::string_view text, std::set<std::string>& taken);

// A file that appears whole or not at all: what was there stays until commit() has succeeded.
// Until then it has no name, so that not even kill -9 leaves anything behind.
// "-" is standard output. That, a pipe and a device are written as they are.
class OutputFile {
 public:
  explicit OutputFile(const fs::path& path);  // throws BadInput
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::FILE* get() const { return file_.get(); }
  // With `durable`, the file also survives a power cut.
  void commit(bool durable = true);

 private:
  void open_temporary();
  bool publish();

  fs::path path_;
  fs::path temporary_;
  bool nameless_ = false;  // the file is yet to be linked as `temporary_`
  File file_;
};

// For files that can be made again, and so need not be durable.
void write_file(const fs::path& path, std::string_view text);

// 16 hexadecimal digits.
std::string hash_text(std::string_view text);

// The folder that holds bin/, include/ and lib/: the build tree, or where stwlab is installed.
const fs::path& install_prefix();
inline fs::path support_directory() { return install_prefix() / "lib/stwlab"; }

}  // namespace stw::lab
