// The dynamic linker merges template instances of one name. That must not put checked code into
// the runtime, nor unchecked code into a module. At -O0 no inlining hides it.

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "tests/plugin/compiler.h"
#include "tests/plugin/fake_runtime.h"

namespace stw::testing {
namespace {

Outcome exports_of(const std::string& path) { return run({"nm", "-D", "--defined-only", path}); }

TEST(Linking, EachSideCallsItsOwnInstanceOfATemplate) {
  const Module module("entry_O0");
  EXPECT_EQ(module.observe([] { return shared_template<std::int64_t>(1); }).checks(), 0);
  EXPECT_EQ(module.observe("calls_template", 1).checks(), 2);
}

TEST(Linking, AModuleExportsNothing) { EXPECT_EQ(exports_of(Module("page_O0").path).output, ""); }

TEST(Linking, AModuleStaysLoadedOnceItIsClosed) {
  EXPECT_NE(dlopen(Module("entry_O2").path.c_str(), RTLD_NOW | RTLD_NOLOAD), nullptr);
}

TEST(Linking, TheLibraryExportsNoneOfTheStandardLibrary) {
  const Outcome exports = exports_of(PREFIX "/lib/libstwlab.so");
  EXPECT_TRUE(exports.mentions(" stw_morestack\n"));
  for (const char* prefix : {" _ZSt", " _ZNSt", " _ZNKSt", " _ZN9__gnu_cxx"}) {
    EXPECT_FALSE(exports.mentions(prefix)) << prefix;
  }
}

}  // namespace
}  // namespace stw::testing
