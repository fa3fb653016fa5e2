#include "lab/program/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "lab/plan/cache.h"
#include "lab/plan/modules.h"

namespace stw::lab {
namespace {

constexpr std::size_t kMostEntries = 200'000;
constexpr std::uintmax_t kMostBytes = std::uintmax_t{8} << 30;
constexpr std::uintmax_t kLargeFile = 1 << 20;
// Make and Ninja both take times close to zero for something special.
constexpr timespec kLongAgo{1000, 0};

bool is_left_out(const fs::path& path) {
  const std::string name = path.filename();
  std::error_code unreadable;
  const auto exists = [&](const fs::path& other) { return fs::exists(other, unreadable); };
  if (contains({".git", ".hg", ".svn", "CMakeCache.txt", "CMakeFiles"}, name)) return true;
  if (name == "Makefile" || name == "build.ninja") return exists(path.parent_path() / "CMakeFiles");
  if (!fs::is_directory(fs::symlink_status(path))) return false;
  const bool is_build_tree = exists(path / "CMakeCache.txt") || exists(path / "meson-private");
  return is_build_tree && !exists(path / "CMakeLists.txt");
}

// An object, an archive, a library or an executable, or libtool's stand-in for one.
bool is_product(const fs::path& file) {
  if (contains({".lo", ".la", ".gch"}, file.extension().string())) return true;
  std::string start(7, '\0');
  start.resize(std::fread(start.data(), 1, start.size(), open_input(file).get()));
  return start.starts_with("\177ELF") || start == "!<arch>" || start == "!<thin>";
}

struct stat status_of(const fs::path& file) {
  struct stat status{};
  lstat(file.c_str(), &status);
  return status;
}

// Linux notes the next read of a file whose time of access is older than that of its last change.
void mark_unread(const fs::path& file, timespec modified) {
  const std::array times{kLongAgo, modified};
  if (utimensat(AT_FDCWD, file.c_str(), times.data(), 0) == 0) return;
  throw std::system_error(errno, std::generic_category(), "cannot date " + file.string());
}

bool is_long_ago(timespec time) { return time.tv_sec == kLongAgo.tv_sec; }

bool records_reading(const fs::path& folder) {
  const fs::path probe = temporary_beside(folder / "");
  write_file(probe, "probe");
  mark_unread(probe, {0, UTIME_OMIT});
  const bool starts_unread = is_long_ago(status_of(probe).st_atim);
  const bool recorded = read_file(probe) && !is_long_ago(status_of(probe).st_atim);
  fs::remove(probe);
  return starts_unread && recorded;
}

}  // namespace

Strings list_folder(const fs::path& folder) {
  const fs::path cache = fs::canonical(cache_directory());
  if (cache == folder)
    throw BadInput("the folder to build is the cache; set STWLAB_CACHE to another");
  Strings entries;
  std::uintmax_t bytes = 0;
  for (fs::recursive_directory_iterator at(folder, fs::directory_options::skip_permission_denied),
       end;
       at != end; ++at) {
    if (at->path() == cache || is_left_out(at->path())) {
      at.disable_recursion_pending();
      continue;
    }
    entries.push_back(at->path().lexically_relative(folder));
    if (!at->is_symlink() && at->is_regular_file()) bytes += at->file_size();
    if (entries.size() <= kMostEntries && bytes <= kMostBytes) continue;
    throw BadInput(
        fmt::format("--build copies {}, which holds more than the limit of {} files or {}; move "
                    "the data out of it",
                    in_quotes(folder.string()), kMostEntries, format_size(kMostBytes)));
  }
  std::ranges::sort(entries);
  return entries;
}

bool is_named_like_source(const fs::path& file) {
  static const Strings extensions{".h", ".hh", ".hpp", ".hxx", ".inc",   ".s",  ".S",
                                  ".y", ".l",  ".mk",  ".mak", ".cmake", ".ac", ".am"};
  static const Strings names{"GNUmakefile",    "makefile",    "Makefile",
                             "CMakeLists.txt", "meson.build", "configure"};
  return is_c_source(file) || is_cxx_source(file) ||
         contains(extensions, file.extension().string()) ||
         contains(names, file.filename().string());
}

FolderCopy::FolderCopy(fs::path original, Strings entries, fs::path copy)
    : original_(std::move(original)), entries_(std::move(entries)), copy_(std::move(copy)) {
  make_directory(copy_);
  records_reading_ = records_reading(copy_);
  for (const std::string& entry : entries_) copy_entry(entry);
}

void FolderCopy::copy_entry(const std::string& entry) {
  const fs::path from = original_ / entry;
  const fs::path to = copy_ / entry;
  const struct stat status = status_of(from);
  if (S_ISDIR(status.st_mode)) {
    make_directory(to);
  } else if (S_ISLNK(status.st_mode)) {
    // A link to something in the folder must lead to its copy, and any other to where it did.
    const fs::path target = (from.parent_path() / fs::read_symlink(from)).lexically_normal();
    const fs::path inside = target.lexically_relative(original_);
    fs::create_symlink(*inside.begin() == ".." ? target : copy_ / inside, to);
  } else if (S_ISREG(status.st_mode) && access(from.c_str(), R_OK) == 0) {
    fs::copy_file(from, to);
    if (is_product(from)) products_.insert(entry);
    // Some archives date every file to 1970, and a source must still be newer than a product.
    timespec modified = status.st_mtim;
    modified.tv_sec = std::max(modified.tv_sec, kLongAgo.tv_sec + 1);
    mark_unread(to, products_.contains(entry) ? kLongAgo : modified);
  }
}

Strings FolderCopy::inputs() const {
  Strings found;
  for (const std::string& entry : entries_) {
    const struct stat original = status_of(original_ / entry);
    // Nothing shows whether the file beyond a link was read.
    if (S_ISLNK(original.st_mode) && is_named_like_source(entry)) found.push_back(entry);
    if (!S_ISREG(original.st_mode)) continue;
    const struct stat copy = status_of(copy_ / entry);
    const bool is_kept = S_ISREG(copy.st_mode);
    if (products_.contains(entry) && (!is_kept || !is_long_ago(copy.st_mtim))) continue;
    if (!records_reading_ || !is_kept || !is_long_ago(copy.st_atim)) found.push_back(entry);
  }
  return found;
}

void FolderCopy::shrink(const Strings& inputs) const {
  for (const std::string& entry : entries_) {
    const struct stat copy = status_of(copy_ / entry);
    const bool is_large = S_ISREG(copy.st_mode) && std::cmp_greater(copy.st_size, kLargeFile);
    if (!is_large || products_.contains(entry) || std::ranges::binary_search(inputs, entry))
      continue;
    if (copy.st_mtim.tv_sec != status_of(original_ / entry).st_mtim.tv_sec) continue;
    fs::remove(copy_ / entry);
    fs::create_symlink(original_ / entry, copy_ / entry);
  }
}

Strings FolderCopy::library_folders() const {
  std::set<std::string> folders;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(copy_)) {
    const std::string name = entry.path().filename();
    const bool is_library = name.ends_with(".so") || name.find(".so.") != std::string::npos;
    const struct stat status = status_of(entry.path());
    if (is_library && S_ISREG(status.st_mode) && !is_long_ago(status.st_mtim))
      folders.insert(entry.path().parent_path());
  }
  return {folders.begin(), folders.end()};
}

}  // namespace stw::lab
