// Gives a watched program's holdouts their functions and lines.
#pragma once

#include <memory>

#include "lab/watch/blame.h"

namespace stw::harness {
class Symbolizer;
}

namespace stw::lab {

class Namer {
 public:
  Namer();
  ~Namer();

  // `mappings` are those of the time of the stop. The first call takes long.
  Holdout with_places(const Blame& blame, const std::string& mappings);

 private:
  std::string mappings_;
  std::unique_ptr<harness::Symbolizer> symbolizer_;
};

}  // namespace stw::lab
