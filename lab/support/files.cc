#include "lab/support/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>
#include <random>

#include "lab/support/text.h"

namespace stw::lab {
namespace {

void sync_directory_of(const fs::path& path) {
  const int directory = open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (directory < 0) return;
  fsync(directory);
  close(directory);
}

}  // namespace

File open_input(const fs::path& path) {
  File file(std::fopen(path.c_str(), "re"));
  std::error_code unknown;
  if (file && !fs::is_directory(path, unknown)) return file;
  throw BadInput(fmt::format("cannot read {}: {}", in_quotes(path.string()),
                             std::strerror(file ? EISDIR : errno)));
}

File scratch_file() {
  File file(fdopen(memfd_create("stwlab", MFD_CLOEXEC), "w+"));
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot make a scratch file");
  return file;
}

bool rewind_if_written(std::FILE* file) {
  std::fseek(file, 0, SEEK_END);
  const bool written = std::ftell(file) > 0;
  std::rewind(file);
  return written;
}

std::string read_rest(std::FILE* file) {
  std::string text;
  std::array<char, 1 << 16> block;
  while (const std::size_t got = std::fread(block.data(), 1, block.size(), file)) {
    text.append(block.data(), got);
  }
  return text;
}

std::optional<std::string> read_file(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "re"));
  if (!file) return std::nullopt;
  return read_rest(file.get());
}

void put(std::FILE* file, std::string_view text) { std::fwrite(text.data(), 1, text.size(), file); }

void make_directory(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) return;
  throw BadInput(
      fmt::format("cannot make the folder {}: {}", in_quotes(path.string()), error.message()));
}

fs::path temporary_beside(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / fmt::format(".stwlab-{:08x}{:08x}.tmp", random(), random());
}

std::string file_name(std::string_view text, std::set<std::string>& taken) {
  std::string stem;
  for (const char c : text.substr(0, 150)) {
    if (std::isalnum(static_cast<unsigned char>(c)) || c == '_') {
      stem += c;
    } else if (!stem.empty() && stem.back() != '-') {
      stem += '-';
    }
  }
  if (stem.ends_with('-')) stem.pop_back();
  std::string name = stem;
  while (name.empty() || !taken.insert(name).second) {
    stem += "_";
    name = fmt::format("{}{}", stem, taken.size());
  }
  return name;
}

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  std::error_code unknown;
  const fs::file_status status = fs::status(path, unknown);
  if (path == "-") {
    file_.reset(stdout);
  } else if (fs::exists(status) && !fs::is_regular_file(status)) {
    file_.reset(std::fopen(path.c_str(), "we"));
  } else if (!fs::exists(status) || access(path.c_str(), W_OK) == 0) {
    path_ = fs::weakly_canonical(fs::absolute(path, unknown), unknown);
    if (path_.has_filename()) open_temporary();
    if (file_ && fs::exists(status))
      fchmod(fileno(get()), static_cast<mode_t>(status.permissions()));
  }
  if (file_) return;
  throw BadInput(
      fmt::format("cannot write {}: {}", in_quotes(path.string()), std::strerror(errno)));
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::open_temporary() {
  temporary_ = temporary_beside(path_);
  const int descriptor = open(path_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  nameless_ = descriptor >= 0;
  // NFS, where a cluster's shards write, has no nameless files.
  file_.reset(nameless_ ? fdopen(descriptor, "w") : std::fopen(temporary_.c_str(), "wxe"));
}

// A nameless file is first linked under a temporary name, since only a rename can replace a file.
bool OutputFile::publish() {
  const std::string self = fmt::format("/proc/self/fd/{}", fileno(get()));
  return (!nameless_ ||
          linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0) &&
         std::rename(temporary_.c_str(), path_.c_str()) == 0;
}

void OutputFile::commit(bool durable) {
  bool written = std::fflush(get()) == 0 && !std::ferror(get());
  if (written && !temporary_.empty()) {
    written = (!durable || fsync(fileno(get())) == 0) && publish();
    if (written && durable) sync_directory_of(path_);
  }
  if (written) return;
  throw std::system_error(errno, std::generic_category(),
                          "cannot write " + in_quotes(path_.string()));
}

void write_file(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  put(file.get(), text);
  file.commit(false);
}

std::string hash_text(std::string_view text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

const fs::path& install_prefix() {
  static const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  return prefix;
}

}  // namespace stw::lab
