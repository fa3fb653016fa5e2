// The user's folder, and the copy of it in which a build runs.
#pragma once

#include "lab/support/files.h"
#include "lab/support/text.h"

namespace stw::lab {

// What is to be copied, as sorted relative paths. It leaves out version control, our cache, and
// what CMake or Meson has configured, which would build in the user's folder and with the usual
// compiler. Throws BadInput if the folder is too large to be a project.
Strings list_folder(const fs::path& folder);

// Whether a file of this name could change a build merely by being there, as under a wildcard.
bool is_named_like_source(const fs::path& file);

class FolderCopy {
 public:
  // What a compiler made before is copied too, since it may have no source. But it is dated long
  // ago, so that a build which can make it again does.
  FolderCopy(fs::path original, Strings entries, fs::path copy);

  // The files of the original on which the build has depended. Where the file system does not
  // record reading, that is all of them.
  Strings inputs() const;
  // Replaces each large file that is not among `inputs`, such as the program's data, by a link.
  void shrink(const Strings& inputs) const;
  // Those in which the build has made a shared library.
  Strings library_folders() const;

 private:
  void copy_entry(const std::string& entry);

  fs::path original_;
  Strings entries_;
  fs::path copy_;
  std::set<std::string> products_;
  bool records_reading_ = false;
};

}  // namespace stw::lab
